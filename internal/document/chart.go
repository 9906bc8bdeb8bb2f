package document

// A Chart plots some series of points on common axes. Both axes are linear, and the upright one starts at 0.
type Chart struct {
	Title  string
	XTitle string
	Ticks  []Tick                 // the labelled places of the x axis, from left to right; they span all points
	Format func(y float64) string // writes a value of the y axis, with its unit
	Series []Series
	Marks  []Mark

	Top    float64 // if several charts share a scale, the highest value in any of them
	AsText bool    // formats without pictures draw it too, as bars
}

// A Tick is a place on the x axis.
type Tick struct {
	X     float64
	Label string
}

// A Series is the points of one line, from left to right.
type Series struct {
	Name   string
	Points []Point

	Fit     []Point // a curve that was fitted to the points, if any
	FitName string
}

// A Point is a value, with its confidence interval. Lo and Hi are 0 if it has none.
type Point struct {
	X, Y   float64
	Lo, Hi float64
}

// A Mark is an upright line across a chart.
type Mark struct {
	X    float64
	Name string
	Tone Tone // Good makes it stand out
}
