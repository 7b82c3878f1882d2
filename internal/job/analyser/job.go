package analyser

// The files of an analysis.
const (
	AnalysisFile = "analysis.json"
	CodesFile    = "codes.raw"
	ClassesFile  = "classes.raw"
)

// Request is a job for the worker.
type Request struct {
	Volume    string // the base of its files
	Out       string
	Model     string // a name or a file; "" chooses by type
	ModelsDir string
	Threads   int
}

// Result is the worker's answer.
type Result struct {
	Type       string
	Confidence float64
	Model      string
	Backend    string
	Seconds    map[string]float64
}
