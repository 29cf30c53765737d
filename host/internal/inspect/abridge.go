package inspect

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// abridge cuts an object's texts, lists and maps ever shorter until it fits, and marks it as "abridged".
func abridge(item []byte) []byte {
	item = bytes.TrimSpace(item)
	if len(item) <= maxItemBytes {
		return item
	}
	for longest := maxItemBytes / 4; ; longest /= 4 {
		decoder := jsontext.NewDecoder(bytes.NewReader(item), jsontext.AllowDuplicateNames(true))
		if cut := appendCut(nil, decoder, longest); len(cut) <= maxItemBytes || longest == 0 {
			return append(cut[:len(cut)-1], `,"abridged":true}`...)
		}
	}
}

// appendCut copies one value of an item, which this package wrote and so can be read. Only its top level is always whole.
func appendCut(dst []byte, decoder *jsontext.Decoder, longest int) []byte {
	const bytesPerValue = 16
	isTop := decoder.StackDepth() == 0
	token, _ := decoder.ReadToken()
	switch kind := token.Kind(); kind {
	case '"':
		text := token.String()
		if end := max(longest, 2*bytesPerValue); len(text) > end {
			for !utf8.RuneStart(text[end]) {
				end--
			}
			text = text[:end] + "…"
		}
		return appendText(dst, text)
	case '{', '[':
		dst = append(dst, byte(kind))
		for n := 0; decoder.PeekKind() != '}' && decoder.PeekKind() != ']' && decoder.PeekKind() != 0; n++ {
			before := len(dst)
			if dst = appendCut(appendComma(dst, n), decoder, longest); kind == '{' {
				dst = appendCut(append(dst, ':'), decoder, longest)
			}
			if !isTop && n >= longest/bytesPerValue {
				dst = dst[:before]
			}
		}
		token, _ = decoder.ReadToken()
	}
	return append(dst, token.String()...)
}
