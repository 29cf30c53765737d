package multilang

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/topohost/topohost/host/timestamp"
	"github.com/topohost/topohost/host/tuple"
)

// A valueType is what a parameter's annotation asks for. The host converts, so
// that every SDK reads numbers and times alike, and options are checked before a run.
type valueType string

const (
	intType   valueType = "int"
	floatType valueType = "float"
	boolType  valueType = "bool"
	timeType  valueType = "time"
	pathType  valueType = "path"
)

var truths = map[string]bool{
	"true": true, "t": true, "yes": true, "y": true, "on": true, "1": true,
	"false": false, "f": false, "no": false, "n": false, "off": false, "0": false,
}

// convert returns v as the type, in buffer if it has to change. Apart from times,
// only text is converted. If the parameter is optional, empty text is null.
func (t valueType) convert(buffer []byte, v tuple.Value, optional bool) ([]byte, error) {
	var content []byte
	if v.Kind() == tuple.Text {
		if content = v.Content(); t != "" {
			content = bytes.TrimSpace(content)
		}
		if optional && len(content) == 0 {
			return tuple.AppendNull(buffer), nil
		}
	} else if t != timeType || v.Kind() == tuple.Null {
		return v, nil
	}
	switch t {
	case intType:
		if n, err := strconv.ParseInt(string(content), 10, 64); err == nil {
			return tuple.AppendInt(buffer, n), nil
		}
		if n, err := strconv.ParseUint(string(content), 10, 64); err == nil {
			return tuple.AppendUint(buffer, n), nil
		}
		return nil, fmt.Errorf("%s is not a whole number of up to 64 bits", v)
	case floatType:
		// ParseFloat also takes Go's own spellings, 1_000 and 0x1p4.
		if f, err := strconv.ParseFloat(string(content), 64); err == nil && !bytes.ContainsAny(content, "_xX") {
			return tuple.AppendFloat(buffer, f), nil
		}
		return nil, fmt.Errorf("%s is not a number such as 1234.5", v)
	case boolType:
		if truth, known := truths[strings.ToLower(string(content))]; known {
			return tuple.AppendBool(buffer, truth), nil
		}
		return nil, fmt.Errorf("%s is not true or false", v)
	case timeType:
		moment, err := timestamp.Parser{}.Parse(v)
		var text [40]byte
		return tuple.AppendText(buffer, moment.AppendFormat(text[:0], "2006-01-02T15:04:05.000000-07:00")), err
	default:
		return v, nil
	}
}
