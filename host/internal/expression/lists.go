package expression

import (
	"fmt"
	"slices"
)

// spread lets a function take either several values or one list of them.
func spread(args []any) []any {
	if list, ok := asList(args[0]); ok && len(args) == 1 {
		return list
	}
	return args
}

// total adds as + does. The library's sum is binary, and wraps round when it overflows.
func total(x any) (sum any, err error) {
	list, ok := asList(x)
	if !ok {
		return nil, fmt.Errorf("%s is not a list", show(x))
	}
	sum = 0
	for _, item := range list {
		n, err := needNumber(item)
		if err != nil {
			return nil, err
		}
		soFar, _ := asNumber(sum)
		if sum, err = calculate('+', soFar, n); err != nil {
			return nil, err
		}
	}
	return sum, nil
}

func mean(_ *Expression, args []any) (any, error) {
	list := spread(args)
	sum, err := total(list)
	if err != nil || len(list) == 0 {
		return nil, err
	}
	return arithmetic('/', sum, len(list))
}

func median(e *Expression, args []any) (any, error) {
	var numbers []number
	for _, item := range spread(args) {
		n, err := needNumber(item)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, n)
	}
	if len(numbers) == 0 {
		return nil, nil
	}
	slices.SortFunc(numbers, number.compare)
	return mean(e, []any{numbers[(len(numbers)-1)/2].value(), numbers[len(numbers)/2].value()})
}

// texts returns each item of a list as text.
func (e *Expression) texts(x any) (_ any, err error) {
	list, ok := asList(x)
	if !ok {
		return nil, fmt.Errorf("%s is not a list", show(x))
	}
	texts := make([]string, len(list))
	for i := 0; i < len(list) && err == nil; i++ {
		texts[i], err = e.text(list[i])
	}
	return texts, err
}
