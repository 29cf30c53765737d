package option_test

import (
	"testing"

	"github.com/topohost/topohost/host/option"
)

// A definition that wraps a built-in shares its Spec, and must not inherit its tolerance.
func TestOnlyAToleratedOptionMayBeUnsound(t *testing.T) {
	var spec option.Spec
	var unsound bool
	spec.String(new(string), "tolerated", "").Required().Tolerate(&unsound)
	if r := option.NewReporter(); !spec.Decode(r, nil, nil) || !unsound || len(r.Problems()) != 1 {
		t.Errorf("want checking to go on after one problem; unsound is %t, with %v", unsound, r.Problems())
	}
	spec.String(new(string), "strict", "").Required()
	if spec.Decode(option.NewReporter(), nil, nil) {
		t.Error("checking goes on without a required option")
	}
}
