package component

// A Documented is a Definition that introduces itself in lists of components and in editors.
type Documented interface {
	Manual() Manual
}

// A Manual is what there is to say of a component besides its options.
type Manual struct {
	Summary string // One short sentence.
	Remarks string // What a reader of its options should know first, if anything.
	// Example is the component's JSON object in a topology file, but without "use".
	Example string
	// Page tells the rest. It is a URL, or a page of topohost's manual such as "files.md".
	Page string
}
