package scaling

// This file fits Gunther's Universal Scalability Law to a curve.
//
// The law is not linear in its coefficients, but the time of a call is. With n
// threads making X calls a second, a call takes
//
//	n/X = k0 + k1·(n-1) + k2·n·(n-1)
//
// so ordinary least squares finds k0, k1 and k2, with no starting guess and no
// iteration. Each equation is divided by its n/X, which makes the errors
// relative, so that the slowest points do not decide the fit alone.

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// What it takes for points to support a fit.
const (
	fewestPoints = 5 // That is two more than the law has coefficients.
	// A fit is shown only if it is as exact as the advice beside it. Both errors are fractions of a point.
	mostMeanError  = tolerance // root mean square
	mostPointError = 2 * tolerance
	// A further term always lowers the error a little. It is kept only if it leaves less than this share.
	errorLeftByTerm = 0.7
	// roundingError keeps a term from being added to a fit that is already exact.
	roundingError = 1e-9
)

// A Fit is the Universal Scalability Law, fitted to a run: n threads make
// Single·n / (1 + Contention·(n-1) + Coherence·n·(n-1)) calls a second.
type Fit struct {
	Single     float64 // calls a second of one thread
	Contention float64 // the share of a call that queues
	Coherence  float64 // what each pair of threads costs
	Error      float64 // the root mean square of the points' relative errors
	// Peak is the thread count of the highest predicted throughput. It is 0 unless
	// the measured throughput fell after its best, which is what locates a peak.
	Peak float64
}

// At returns the calls a second that the law predicts for a thread count.
func (f Fit) At(threads float64) float64 {
	return f.Single * threads / (1 + f.Contention*(threads-1) + f.Coherence*threads*(threads-1))
}

// A term is one part of a call's time.
type term int

const (
	singleTerm term = iota
	contentionTerm
	coherenceTerm
	termCount
)

// lawForms are the forms of the law to try, simplest first.
var lawForms = [][]term{
	{singleTerm},
	{singleTerm, contentionTerm},
	{singleTerm, coherenceTerm},
	{singleTerm, contentionTerm, coherenceTerm},
}

// fitLaw returns the simplest form of the law that the points support, or nil.
func fitLaw(c curve) *Fit {
	if len(c) < fewestPoints {
		return nil
	}
	var chosen *Fit
	for _, terms := range lawForms {
		fit := fitTerms(c, terms)
		if fit == nil {
			continue
		}
		if chosen == nil || fit.Error < errorLeftByTerm*chosen.Error-roundingError {
			chosen = fit
		}
	}
	if chosen != nil && chosen.Coherence > 0 && !c.asGoodAsBest(c.last()) {
		chosen.Peak = max(1, math.Sqrt((1-chosen.Contention)/chosen.Coherence))
	}
	return chosen
}

// fitTerms fits one form of the law. It returns nil if the points do not support it.
func fitTerms(c curve, terms []term) *Fit {
	equations := mat.NewDense(len(c), len(terms), nil)
	ones := mat.NewVecDense(len(c), nil)
	for row, p := range c {
		n := float64(p.workers)
		factors := [termCount]float64{singleTerm: 1, contentionTerm: n - 1, coherenceTerm: n * (n - 1)}
		for column, t := range terms {
			equations.Set(row, column, factors[t]*p.ratePerWorker())
		}
		ones.SetVec(row, 1)
	}
	var solution mat.VecDense
	if err := solution.SolveVec(equations, ones); err != nil {
		return nil // The points do not determine the coefficients.
	}
	var k [termCount]float64
	for column, t := range terms {
		k[t] = solution.AtVec(column)
	}
	fit := &Fit{Single: 1 / k[singleTerm], Contention: k[contentionTerm] / k[singleTerm], Coherence: k[coherenceTerm] / k[singleTerm]}

	var squares, worst float64
	for _, p := range c {
		relative := math.Abs(fit.At(float64(p.workers))/p.rate.PerSecond - 1)
		squares += square(relative)
		worst = max(worst, relative)
	}
	fit.Error = math.Sqrt(squares / float64(len(c)))

	physical := fit.Single > 0 && fit.Contention >= 0 && fit.Contention <= 1 && fit.Coherence >= 0
	accurate := fit.Error <= mostMeanError && worst <= mostPointError
	if !physical || !accurate {
		return nil
	}
	return fit
}
