package option

// A Shape tells editors and the reference pages which values an option takes. It checks nothing,
// so it must allow all that decoding does. The zero Shape allows anything.
type Shape struct {
	Kind   Kind
	Either []Shape // In place of a Kind.
	// Noun is what a manual calls such a value, if the Kind says too little.
	Noun string

	Choices []string // The only values, spelled as for Default.
	AnyCase bool     // Of the Choices.
	Offers  []string // Some usual values of a String.
	Pattern string   // What a String must match, in the syntax that Go and JavaScript share.
	Filled  bool     // A String, List or Object cannot be empty.

	Whole       bool    // A Number has no fraction.
	Least, Most float64 // Of a Number, unless both are 0.

	Items    *Shape // Of a List, or the values of an Object whose keys the user chooses.
	Distinct bool   // A List has no item twice.
	Keys     *Spec  // Of an Object whose keys are declared.

	// InSpout takes this Shape's place in a component that is listed under "spouts".
	//
	// Unstable: it is for the host itself.
	InSpout *Shape
}

// Words is the shape of text that is one of choices.
func Words(choices ...string) Shape { return Shape{Kind: String, Choices: choices} }

// WholeNumber is the shape that Spec.Int takes.
func WholeNumber(least, most int) Shape {
	return Shape{Kind: Number, Whole: true, Least: float64(least), Most: float64(most)}
}

// AName is the shape that Spec.Name takes.
func AName() Shape { return Shape{Kind: String, Filled: true} }

// SomeNames is the shape that Spec.Names takes.
func SomeNames() Shape {
	name := AName()
	return Either(Shape{Kind: List, Items: &name, Distinct: true}, name).Called("names")
}

// Scalar is the shape of a value that is used as text, even if it has no quotes.
func Scalar() Shape {
	return Either(Shape{Kind: String}, Shape{Kind: Number}, Shape{Kind: Bool}).Called("text")
}

// OneOrMore is the shape of a list that is not empty, for which a lone item may stand.
func OneOrMore(item Shape) Shape { return Either(Shape{Kind: List, Items: &item, Filled: true}, item) }

// MapOf is the shape of an object with any keys.
func MapOf(values Shape) Shape { return Shape{Kind: Object, Items: &values} }

// ObjectOf is the shape of an object with the keys that declare lists.
func ObjectOf(declare func(*Spec)) Shape {
	keys := new(Spec)
	declare(keys)
	return Shape{Kind: Object, Keys: keys}
}

// Either is the shape of a value that has any of the given ones.
func Either(shapes ...Shape) Shape { return Shape{Either: shapes} }

// Called returns s with a Noun.
func (s Shape) Called(noun string) Shape { s.Noun = noun; return s }
