package api

// Labels is what "voxroom labels --json" prints: the structures that label files gave.
type Labels struct {
	Structures []Structure `json:"structures"`
	Warnings   []string    `json:"warnings"`
	// Values holds each structure's number in its file. Named says that the file gave the names too.
	Values []int `json:"values,omitempty"`
	Named  bool  `json:"named,omitempty"`
}

// TrustHint ends the refusal of labels that a user may vouch for.
const TrustHint = "; if it is this scan's, import it with --trust and check the result"
