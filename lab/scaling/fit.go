package scaling

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// What it takes for points to support a fit.
const (
	fewestPoints = 5    // two more than the law has coefficients
	meanMiss     = 0.05 // root mean square, as a fraction of each point
	worstMiss    = 0.10
)

// A Fit is the Universal Scalability Law, fitted to a run: n threads make
// Single·n / (1 + Contention·(n-1) + Coherence·n·(n-1)) calls a second.
type Fit struct {
	Single     float64 // calls a second of one thread
	Contention float64 // the share of a call that queues
	Coherence  float64 // what each pair of threads costs
	Error      float64 // the root mean square of the points' relative misses
	// Peak is the thread count of the highest predicted throughput. It is 0 unless
	// the measured throughput fell after its best, which is what locates a peak.
	Peak float64
}

// At returns the calls a second that the law predicts for a thread count.
func (f Fit) At(threads float64) float64 {
	return f.Single * threads / (1 + f.Contention*(threads-1) + f.Coherence*threads*(threads-1))
}

// fit returns the simplest form of the law that the points support, or nil.
func fit(c curve) *Fit {
	if len(c) < fewestPoints {
		return nil
	}
	falls := !c.rivals(c.last(), c[c.best()])
	var best *Fit
	for _, terms := range [][]term{{alone}, {alone, queueing}, {alone, pairs}, {alone, queueing, pairs}} {
		// A further term always lowers the error a little, so it must earn its place.
		if f, ok := fitTerms(c, terms); ok && (best == nil || f.Error < 0.7*best.Error-1e-9) {
			best = &f
		}
	}
	if best != nil && best.Coherence > 0 && falls {
		best.Peak = max(1, math.Sqrt((1-best.Contention)/best.Coherence))
	}
	return best
}

// A term is one part of the law's denominator.
type term int

const (
	alone term = iota
	queueing
	pairs
)

// fitTerms solves by least squares: a call's time, n over the rate, is linear in
// the coefficients. Dividing each row by that time makes the misses relative.
func fitTerms(c curve, terms []term) (Fit, bool) {
	rows, ones := mat.NewDense(len(c), len(terms), nil), mat.NewVecDense(len(c), nil)
	for i, p := range c {
		n := float64(p.Threads)
		values := [...]float64{alone: 1, queueing: n - 1, pairs: n * (n - 1)}
		for j, t := range terms {
			rows.Set(i, j, values[t]*p.rate.Median/n)
		}
		ones.SetVec(i, 1)
	}
	var solution mat.VecDense
	if solution.SolveVec(rows, ones) != nil {
		return Fit{}, false
	}
	var k [pairs + 1]float64
	for j, t := range terms {
		k[t] = solution.AtVec(j)
	}
	f := Fit{Single: 1 / k[alone], Contention: k[queueing] / k[alone], Coherence: k[pairs] / k[alone]}
	var squares, worst float64
	for _, p := range c {
		miss := math.Abs(f.At(float64(p.Threads))/p.rate.Median - 1)
		squares, worst = squares+miss*miss, max(worst, miss)
	}
	f.Error = math.Sqrt(squares / float64(len(c)))
	physical := f.Single > 0 && f.Contention >= 0 && f.Contention <= 1 && f.Coherence >= 0
	return f, physical && f.Error <= meanMiss && worst <= worstMiss
}
