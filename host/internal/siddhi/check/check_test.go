package check

import (
	"fmt"
	"strings"
	"testing"
)

func TestAFaultIsNamedAtItsPlace(t *testing.T) {
	// ^ marks the place.
	for _, c := range [][2]string{
		{"define ^table T (a int)", `"define table" is not supported`},
		{"define ^function f[JavaScript] return int { return 1; };", `"define function" is not supported`},
		{"from A#window.^cron('* * * * * ?') insert into O", `window "cron" is not supported`},
		{"from A#^log() insert into O", "stream function #log is not supported"},
		{"from A select ^geo:distance(v) as d insert into O", `function "geo:distance" is not supported`},
		{"from A select ^Sum(v) as d insert into O", "Did you mean sum?"},
		{"from A ^output last every 1 sec insert into O", `"output" rate limits are not supported`},
		{"from A[v ^in T] insert into O", `"in" is not supported`},
		{"from A ^delete T on v == 1", `"delete" is not supported`},
		{"from (^from A select v return) insert into O", "a query inside a query is not supported"},
		{"from !^A insert into O", "fault streams such as !A are not supported"},
		{"^@source(type = 'kafka', @map(type = 'json')) define stream S (a int)", "@source is not supported"},
		{"^@async(workers = '2') define stream S (a int)", "@async is not supported"},
		{"from A insert into B; from B insert into ^A", "cycles are not supported"},
		{"from every (a = A -> ^every b = B) insert into O", `"every" inside "every" is not supported`},
		{"from A join B within ^1 sec select A.v insert into O", `"within" is supported only after a pattern`},

		{"from A[v ^= 1] insert into O", "equality is =="},
		{"from A[k == ^'x] insert into O", "this string does not end"},
		{"from A[k is ^not null] insert into O", "write not (x is null)"},
		{"from A[k == ^null] insert into O", "write x is null"},
		{"from A[v > -^v] insert into O", "write 0 - x"},
		{"from A[^not v > 1] insert into O", "write not (a > b)"},
		{"from A[v > 1 ^insert into O", `expected "]"`},
		{"from A select v ^where v > 1 insert into O", `there is no "where"`},
		{"from A[v ^<> 1] insert into O", "write !="},
		{"from A[^!(v > 1)] insert into O", `write "not"`},
		{"from A[k == ^‘x’] insert into O", "typographic quote"},
		{"^select v from A insert into O", `it comes after "from"`},
		{"from A select v, ^insert into O", `expected a name or a value after ","`},
		{"from A select k, count() as ^group by k insert into O", `expected a name or a value after "as"`},
		{"from every (a = A -> b = B ^within 1 sec) insert into O", "after the whole pattern"},
		{"from a = A -> b = B ^within 1 sec -> c = A insert into O", "after the whole pattern"},
		{"@app:playback(^idle.time = '1 sec') from A insert into O", "@app:playback with options is not supported"},
		{"^@purge(enable = 'true') partition with (k of A) begin from A insert into O end", "@purge needs a time"},
		{"@purge(^enable = 'no', idle.period = '1 sec') partition with (k of A) begin from A insert into O end", "'true' or 'false'"},
		{"from A select v^", "the text ends too soon"},
		{"from A#window.time(^5 mins) insert into O", `"5 mins" is no length of time`},
		{"from A#window.time(^1.5 sec) insert into O", "Write whole numbers"},
		{"from A#window.time(^99999999999999999999 days) insert into O", "over the limit of 1000 years"},
		{"from A#window.externalTime(^v, 1 sec) insert into O", "a long attribute"},
		{"from A#window.length(^-1) insert into O", "#window.length(100)"},
		{"from A[v > ^3000000000] insert into O", "write 3000000000L"},
		{"define stream S (a ^integer)", `there is no type "integer"`},
		{"from ^a insert into O", `Did you mean "A"?`},
		{"from A select ^F as scale insert into O", `there is no attribute "F"`},
		{"from A select ^v + 1 insert into O", "this needs a name"},
		{"from A select v order by ^k insert into O", `to order by "k", select it too`},
		{"from A select v, ^v insert into O", `two attributes called "v"`},
		{"from A[k ^> 'a'] insert into O", `">" does not take string and string`},
		{"from A[^v] insert into O", "this must be a condition"},
		{"from A[^count() > 1] insert into O", "count is an aggregator"},
		{"from A select ^sum(k) as s insert into O", "sum takes (number), not (string)"},
		{"from A select ^coalesce(v, 1.0) as s insert into O", "needs values of one type, not int, double"},
		{"from A[^regex:find('(', k)] insert into O", "cannot use its pattern"},
		{"from A select k insert into ^B", `this inserts (k string) into "B", which since line 1 is (k string, v int)`},
		{"from A join B select ^v insert into O", "write A.v or B.v"},
		{"from A join ^A select A.v insert into O", `both sides are called "A"`},
		{"from A ^outer join B select A.v insert into O", "needs left, right or full"},
		{"from a = A -> ^not B select a.v insert into O", `"not" needs a time`},
		{"from a = A -> b = B^, c = A select a.v insert into O", "they cannot be mixed"},
		{"from a = A[v > ^b.v] -> b = B select a.v insert into O", `"b" names no one event here`},
		{"from a = A<1:> -> b = B select a.v ^+ 1 as w insert into O", "as in e[0] or e[last]"},
		{"^from every a = A* select a[0].v insert into O", "each step is optional"},
		{"from A insert into #^M", "which only a partition can have"},
		{"@alert(suppress = '1 min', ^key = 'card') from A insert into O", `stream "O" has no attribute "card"`},
		{"@alert(^severty = 'high') from A insert into O", `Did you mean "severity"?`},
		{"@alert(^severity = '" + strings.Repeat("é", 41) + "') from A insert into O", "a severity is one word"},
		{"@alert(^severity = 'very high') from A insert into O", "a severity is one word"},
		{"from A[" + strings.Repeat("(", 99) + "^" + strings.Repeat("(", 9999) + "] insert into O", "nest more than 100 deep"},
	} {
		_, faults := Text("define stream A (k string, v int); define stream B (k string, v int);\n" + strings.Replace(c[0], "^", "", 1))
		if len(faults) != 1 || faults[0].Pos.Line != 2 || faults[0].Pos.Column != strings.Index(c[0], "^")+1 || !strings.Contains(faults[0].Message, c[1]) {
			t.Errorf("%.80s gave %v, want %s", c[0], faults, c[1])
		}
	}
}

func TestAShortTextThatStandsForMillionsOfAttributesIsRefused(t *testing.T) {
	stream := "define stream A (a int"
	for n := range maxAttributes - 1 {
		stream += fmt.Sprintf(", a%d int", n)
	}
	for _, queries := range []string{strings.Repeat("from A insert into O;", 1000), "from A[1 == 0" + strings.Repeat("+maximum(*)", 5000) + "] insert into O"} {
		if _, faults := Text(stream + ");" + queries); len(faults) != 1 || !strings.Contains(faults[0].Message, "over 200000 attributes") {
			t.Error(faults)
		}
	}
}

func TestEachStatementHasItsFaultButNotThoseThatFollowFromIt(t *testing.T) {
	_, faults := Text("define stream A (v int);\nfrom A select w insert into M;\nfrom M insert into N;\nfrom A[x > 1] insert into O;")
	if len(faults) != 2 || faults[0].Pos.Line != 2 || faults[1].Pos.Line != 4 {
		t.Error(faults)
	}
}
