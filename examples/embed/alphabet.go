package main

import (
	"bytes"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// alphabet gives each task a stretch of the alphabet. What does not start with a letter from a to z goes to the first.
func alphabet(tasks int) component.Chooser {
	return func(values []tuple.Value) []int {
		if values[0].Kind() == tuple.Text {
			if text := bytes.ToLower(values[0].Content()); len(text) > 0 && text[0] >= 'a' && text[0] <= 'z' {
				return []int{int(text[0]-'a') * tasks / 26}
			}
		}
		return []int{0}
	}
}
