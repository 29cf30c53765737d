package component

import "slices"

// The fields of a "drpc" spout, as Storm names them.
//
// Unstable: it is for the host itself.
const (
	ArgsField       = "args"
	ReturnInfoField = "return-info"
)

// Lone returns where the input's only field is, or -1. A request's return-info does not count.
func (in Input) Lone() int {
	if at := slices.Index(in.Fields, ReturnInfoField); len(in.Fields) == 2 && at >= 0 {
		return 1 - at
	} else if len(in.Fields) == 1 {
		return 0
	}
	return -1
}
