// Package host loads, checks and runs topologies inside a Go program, and reads what they have stored.
//
// A [File] names a topology and the catalog of components that it may use. [File.Validate] checks it.
// [File.Open] also starts its subprocesses and takes its state folder, and [Run.Process] runs it.
// [Scan] and [DeadLetters] read a state folder, during a run or after it.
//
// Later releases keep what this module exports, except for packages under host/unstable and for
// whatever has a comment that says "Unstable:". Structs may gain fields, and interfaces that only
// the host implements may gain methods.
package host
