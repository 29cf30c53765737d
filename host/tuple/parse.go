package tuple

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

var truths = map[string]bool{
	"true": true, "t": true, "yes": true, "y": true, "on": true, "1": true,
	"false": false, "f": false, "no": false, "n": false, "off": false, "0": false,
}

// AppendParsed appends the Int, Float or Bool that a Text spells, with or without spaces around it.
func AppendParsed(dst []byte, text Value, kind Kind) ([]byte, error) {
	content := bytes.TrimSpace(text.Content())
	switch kind {
	case Int:
		if n, err := strconv.ParseInt(string(content), 10, 64); err == nil {
			return AppendInt(dst, n), nil
		}
		if n, err := strconv.ParseUint(string(content), 10, 64); err == nil {
			return AppendUint(dst, n), nil
		}
		return nil, fmt.Errorf("%s is not a whole number of up to 64 bits", text)
	case Float:
		// ParseFloat also takes Go's own spellings, 1_000 and 0x1p4.
		if f, err := strconv.ParseFloat(string(content), 64); err == nil && !bytes.ContainsAny(content, "_xX") {
			return AppendFloat(dst, f), nil
		}
		return nil, fmt.Errorf("%s is not a number such as 1234.5", text)
	}
	if truth, known := truths[strings.ToLower(string(content))]; known {
		return AppendBool(dst, truth), nil
	}
	return nil, fmt.Errorf("%s is not true or false", text)
}
