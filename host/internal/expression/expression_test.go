package expression_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/internal/expression"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/tuple"
)

const record = `{"status": "404", "code": 404, "price": "19.99", "quantity": "3", "ten": "10", "tenth": "10.0", "empty": "", "none": null,
	"comma": "1,5", "name": "Zoë", "active": "TRUE", "Order Date": "09/01/2014", "at": "2014-01-09 08:55:00", "day": "2014-1-10",
	"clock": "08:55", "count": 2, "tags": ["10", "9"], "user": {"id": "7"}, "big": 18446744073709551615,
	"card": "89860012345678901234", "other card": "89860012345678901235"}`

// evaluate returns the value as JSON, or else the error or the problems.
func evaluate(source, record string) string {
	encoded, _ := tuple.AppendFromJSON(nil, []byte(record))
	items, n := tuple.Value(encoded).Items()
	input, builder := component.Input{From: "rows", Stream: component.Stream{Name: component.DefaultStream}}, tuple.NewBuilder(n)
	for range n {
		input.Fields = append(input.Fields, string(items.Next().Content()))
		builder.Value(items.Next())
	}
	builder.End(tuple.Origin{})
	in, reporter := builder.Take(), option.NewReporter()
	e := expression.Compile(reporter, &option.Value{Kind: option.String, Text: source}, input)
	if e == nil {
		return fmt.Sprint("problem: ", reporter.Problems())
	}
	e.Load(&in, 0, nil)
	v, err := e.Append(nil)
	if err != nil {
		return "error: " + err.Error()
	}
	return tuple.Value(v).String()
}

func TestValues(t *testing.T) {
	for _, c := range [][2]string{
		{`status == 404 and code == '404' and status == code and name != 404 and empty != 0`, `true`},
		{`status in [200, 404] and code in ['404'] and status in 400..499 and quantity not in [1, 2] and 'id' in user`, `true`},
		{`ten > quantity and ten > '9' and 2 < quantity + 0 < ten and string(ten) < quantity and name > 'A'`, `true`},
		{`[price * quantity, ten + quantity, 0.1 + 0.2, 100.1 - 100, 0.3 / 0.1, ten / 4, ten % 3, -ten, 2 ** quantity]`, `[59.97,13,0.3,0.1,3.0,2.5,1,-10,8.0]`},
		{`[string(ten) + quantity, name + ' ' + code, 'x' + none, upper(name) + ten]`, `["103","Zoë 404","x","ZOË10"]`},
		{`[number(ten) == number(tenth), string(ten) == tenth, tenth == '10', tenth == 10]`, `[true,false,false,true]`},
		{`[number(empty, 0), number(none, 1), number('-', nil), none ?? 5, none == null, replace(comma, ',', '.') * 2]`, `[0,1,null,5,true,3.0]`},
		{`[active == true, active and true, not active, active ? 1 : 2]`, `[true,true,false,1]`},
		{`[round(price), round('1.005', 2), floor(price), ceil(price), int(price), abs('-2'), float(ten)]`, `[20,1.01,19,20,19,2,10.0]`},
		{`[max(tags), min(ten, quantity), sum(tags), sum(tags, # * 2), mean(tags), sort(tags), sortBy(tags, #)]`, `[10,3,19,38,9.5,["9","10"],["9","10"]]`},
		{`[name[1:3], name[-1:], tags[:1], len(name), code startsWith '4', code matches '^4', split(at, ' ')[0]]`, `["oë","ë",["10"],3,true,true,"2014-01-09"]`},
		{`time(field('Order Date'), '%d/%m/%Y', 'Asia/Shanghai')`, `"2014-01-08T16:00:00Z"`},
		{`[formatTime(at, '%H'), formatTime(time(at), '%H:%M', '+08:00'), formatTime(at, 'seconds')]`, `["08","16:55",1389257700]`},
		{`[time(day) - time(at) > duration('15h'), time(at) + duration('5m'), time(at) - time('2014-01-09T08:54:30Z')]`, `[true,"2014-01-09T09:00:00Z",30.0]`},
		{`at < day and at >= '2014-01-09' and time(at) < '2015-01-01' and clock < '09:00'`, `true`},
		{`[duration('1d'), duration(quantity + 'd12h'), time(at) - duration('7d')]`, `[86400.0,302400.0,"2014-01-02T08:55:00Z"]`},
		{`let s = name + '@x@'; [s[indexOf(s, '@'):], lastIndexOf(s, '@'), indexOf(s, '?'), indexOf(code, 0)]`, `["@x@",5,-1,1]`},
		{`[repeat('-', quantity), take(1..9, quantity), replace(status, 0, code), split(at, ':', quantity)[2]]`, `["---",[1,2,3],"44044","00"]`},
		{`[sum([0.1, 0.2]), sum([]), mean(0.1, 0.2), mean([]), median(tags), median(1, ten, 2), median([]), abs('-1.5'), join([ten, 1, none], '-')]`,
			`[0.3,0,0.15,null,9.5,2.0,null,1.5,"10-1-"]`},
		{`let count = count + 1; let max = count * 2; max + max(1, 2)`, `8`},
		{`let digits = string(ten); digits + quantity`, `"103"`},
		{`[user.id + 1, user?.nothing?.deeper, $env['Order Date'], filter(tags, # > 9)]`, `[8,null,"09/01/2014",["10"]]`},
		{`[card == field('other card'), big == '18446744073709551615', big]`, `[false,true,18446744073709551615]`},
		{`[hash(code) == hash(status), hash('a')]`, `[true,8314517215945369359]`},
		{`[fromJSON('{"n": 9007199254740993}').n, toJSON({b: tags, a: 1}), groupBy([1, 2], # % 2)]`, `[9007199254740993,"{\"a\":1,\"b\":[\"10\",\"9\"]}",{"0":[2],"1":[1]}]`},
	} {
		if got := evaluate(c[0], record); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestDoubtfulValuesFailWithTheWayOut(t *testing.T) {
	doubling := `let a = [name, name];` + strings.Repeat(`let a = [a, a];`, 40)
	for _, c := range [][2]string{
		{`empty > 100`, `number(x, 0)`}, {`none + 1`, `number(x, 0)`}, {`ten + empty`, `number(x, 0)`},
		{`comma > 1`, `replace(x`}, {`comma == 1.5`, `replace(x`}, {`number(comma, 0)`, `replace(x`},
		{`name + name`, `string(a) + b`}, {`ten == tenth`, `number(a) == number(b)`},
		{`field('Order Date') > '01/02/2013'`, `time(x, FORMAT)`}, {`time(field('Order Date'))`, `give a format`},
		{`name and true`, `not true or false`}, {`name[0] == 'Z'`, `text[0:1]`}, {`'Z' in name`, `contains`},
		{`ten / 0`, `by zero`}, {`9223372036854775807 + ten`, `too large`}, {`4294967296 * 4294967296`, `too large`}, {`card > 1`, `too large`},
		{`duration(ten)`, `"7d"`}, {`repeat(name, price)`, `not a whole number`},
		{`sum([9223372036854775807, ten])`, `too large`}, {`abs(-9223372036854775807 - 1)`, `too large`}, {`sum(tags, name)`, `not a number`},
		{`time(at) + 5`, `duration('1h')`}, {`time(at) - time(day) > 5`, `duration('90s')`},
		{`repeat(repeat(name, 100000), 100000)`, `memory budget`}, {`1..100000000`, `memory budget`},
		{`let a = name + '';` + strings.Repeat(`let a = a + '' + a;`, 40) + `a`, `64 MiB`},
		{`let name = repeat(name, 100000);` + doubling + `a`, `64 MiB`},
	} {
		if got := evaluate(c[0], record); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, c[1]) {
			t.Errorf("%.100s\n got %s\nwant an error with %s", c[0], got, c[1])
		}
	}
}

func TestMistakesAreFoundBeforeAnyTuple(t *testing.T) {
	for _, c := range [][2]string{
		{`prise > 1`, `Did you mean "price"?`}, {`status = 404`, `Compare with ==`}, {`status ==`, `unexpected token`},
		{`Order Date > 1`, `field('Order Date')`}, {"`Order Date` == 'x'", `field('Order Date')`}, {`Order > 1`, `field('Order Date')`},
		{`name == London`, `'London'`}, {`lowr(name)`, `Did you mean lower?`}, {`number()`, `number(x, DEFAULT)`}, {`lower()`, `not enough arguments`},
		{`name matches '('`, `missing closing )`}, {`time(at, 'dd/MM')`, `strftime`}, {`time(at, '', 'Mars')`, `zone name`},
		{`time(at, '', name)`, `in quotes`}, {`field(name)`, `in quotes`}, {`$env`, `does not emit`},
		{`duration('1 week')`, `"7d"`}, {`duration('1M')`, `months`},
		{`name IS NULL`, `x == null`}, {`name like 'Z%'`, `startsWith`}, {`ten between 1 and 20`, `1 <= x`},
		{`date(at)`, `time(x)`}, {`::timezone(name)`, `time(x)`}, {`time(at).Local()`, `no methods`},
		{` `, `not an expression`}, {strings.Repeat("1+", 20_000) + "1", `exceeds maximum`}, {strings.Repeat("1+", 40_000), `64 KiB`},
	} {
		if got := evaluate(c[0], record); !strings.HasPrefix(got, "problem: ") || !strings.Contains(got, c[1]) {
			t.Errorf("%.100s\n got %s\nwant a problem with %s", c[0], got, c[1])
		}
	}
}

func TestArithmeticOnAmountsIsDecimal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amount := rapid.Custom(func(t *rapid.T) decimal.Decimal {
			return decimal.New(rapid.Int64Range(-1e7, 1e7).Draw(t, "digits"), rapid.Int32Range(-4, 0).Draw(t, "exponent"))
		})
		a, b := amount.Draw(t, "a"), amount.Draw(t, "b")
		for source, want := range map[string]decimal.Decimal{"a + b": a.Add(b), "a - b": a.Sub(b), "a * b": a.Mul(b)} {
			got := evaluate(source, fmt.Sprintf(`{"a": "%s", "b": "%s"}`, a, b))
			if parsed, err := decimal.NewFromString(got); err != nil || !parsed.Equal(want) {
				t.Fatalf("%s with %s and %s is %s, want %s", source, a, b, got, want)
			}
		}
	})
}
