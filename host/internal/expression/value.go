package expression

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/topohost/topohost/host/tuple"
)

var errTooLarge = fmt.Errorf("what it makes is over the limit of %d MiB", maxBytes>>20)

// decode returns v as the language has it. Text is not copied, so v must stay as it is while the result is in use.
func decode(v tuple.Value) any {
	switch v.Kind() {
	case tuple.Text:
		content := v.Content()
		return unsafe.String(unsafe.SliceData(content), len(content))
	case tuple.Int:
		n, fits := v.Int()
		if !fits {
			return uint64(n)
		}
		return int(n)
	case tuple.Float:
		return v.Float()
	case tuple.Bool:
		return v.Bool()
	case tuple.Bytes:
		return v.Content()
	case tuple.List:
		items, n := v.Items()
		list := make([]any, n)
		for i := range list {
			list[i] = decode(items.Next())
		}
		return list
	case tuple.Map:
		items, n := v.Items()
		members := make(map[string]any, n)
		for range n {
			key, _ := tuple.AppendPlain(nil, items.Next())
			members[string(key)] = decode(items.Next())
		}
		return members
	}
	return nil
}

// appendValue encodes x. It stops once dst is longer than limit, since a small list can hold a large one many times.
func appendValue(dst []byte, x any, limit, depth int) (_ []byte, err error) {
	if len(dst) > limit {
		return dst, errTooLarge
	} else if depth > tuple.MaxDepth {
		return dst, fmt.Errorf("lists and maps are nested more than %d deep", tuple.MaxDepth)
	}
	switch x := x.(type) {
	case nil:
		return tuple.AppendNull(dst), nil
	case string:
		if !utf8.ValidString(x) {
			return dst, errors.New("the text that it makes is not valid UTF-8")
		}
		return tuple.AppendText(dst, x), nil
	case int:
		return tuple.AppendInt(dst, int64(x)), nil
	case uint64:
		return tuple.AppendUint(dst, x), nil
	case float64:
		return tuple.AppendFloat(dst, x), nil
	case bool:
		return tuple.AppendBool(dst, x), nil
	case []byte:
		return tuple.AppendBytes(dst, x), nil
	case time.Time:
		var label [len(time.RFC3339Nano)]byte
		return tuple.AppendText(dst, x.UTC().AppendFormat(label[:0], time.RFC3339Nano)), nil
	case time.Duration:
		return tuple.AppendFloat(dst, x.Seconds()), nil
	case uint8:
		return dst, errByte
	}
	if list, ok := asList(x); ok {
		dst = tuple.AppendListHeader(dst, len(list))
		for i := 0; i < len(list) && err == nil; i++ {
			dst, err = appendValue(dst, list[i], limit, depth+1)
		}
		return dst, err
	}
	members, ok := asMap(x)
	if !ok {
		return dst, fmt.Errorf("a tuple cannot hold a %T", x)
	}
	dst = tuple.AppendMapHeader(dst, len(members))
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if dst, err = appendValue(dst, key, limit, depth); err != nil {
			return dst, err
		}
		if dst, err = appendValue(dst, members[key], limit, depth+1); err != nil {
			return dst, err
		}
	}
	return dst, nil
}

var errByte = errors.New("an index into text gives a byte; for the first character, write text[0:1]")

// asList takes the types of list that the library's functions return.
func asList(x any) ([]any, bool) {
	switch x := x.(type) {
	case []any:
		return x, true
	case []string:
		return boxed(x), true
	case []int:
		return boxed(x), true
	case []float64:
		return boxed(x), true
	case [][2]any:
		return boxed(x), true
	case [2]any:
		return x[:], true
	}
	return nil, false
}

func boxed[T any](items []T) []any {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = item
	}
	return list
}

func asMap(x any) (map[string]any, bool) {
	if members, ok := x.(map[string]any); ok {
		return members, true
	}
	// Only groupBy and fromPairs make other maps, with keys of any type.
	v := reflect.ValueOf(x)
	if v.Kind() != reflect.Map {
		return nil, false
	}
	members := make(map[string]any, v.Len())
	for key, value := range v.Seq2() {
		members[fmt.Sprint(key)] = value.Interface()
	}
	return members, true
}

func encode(x any) (tuple.Value, error) { return appendValue(nil, x, maxBytes, 0) }

// show puts x in a message.
func show(x any) string {
	v, err := encode(x)
	if err != nil {
		return "the value"
	}
	return v.String()
}

// text returns x as write would put it in a line.
func (e *Expression) text(x any) (string, error) {
	switch x := x.(type) {
	case string:
		return x, nil
	case int:
		return strconv.Itoa(x), nil
	}
	v, err := encode(x)
	if err != nil {
		return "", err
	}
	plain, err := tuple.AppendPlain(nil, v)
	return string(plain), errors.Join(err, e.spend(len(plain)))
}

func truth(x any) (bool, error) {
	switch x := x.(type) {
	case bool:
		return x, nil
	case string:
		if parsed, err := tuple.AppendParsed(nil, tuple.AppendText(nil, x), tuple.Bool); err == nil {
			return tuple.Value(parsed).Bool(), nil
		}
	}
	return false, fmt.Errorf("%s is not true or false; compare it with something, as in x != ''", show(x))
}
