package run

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/topohost/topohost/host/internal/siddhi/check"
)

// queries returns the lines of each case in testdata/queries.txt.
func queries(t testing.TB) (cases [][]string) {
	text, err := os.ReadFile("testdata/queries.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, paragraph := range strings.Split(strings.TrimSpace(string(text)), "\n\n")[1:] {
		cases = append(cases, strings.Split(paragraph, "\n"))
	}
	return cases
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if strings.Join(got, " ") != strings.Join(want, " ") {
		t.Errorf("got  %s\nwant %s", strings.Join(got, " "), strings.Join(want, " "))
	}
}

func TestQueriesGiveTheirRowsThoughRestoredAfterEachEvent(t *testing.T) {
	for _, lines := range queries(t) {
		t.Run(lines[0], func(t *testing.T) {
			plain, restored := newBench(t, streams+lines[1]), newBench(t, streams+lines[1])
			for event := range strings.FieldsSeq(lines[2]) {
				plain.play(event)
				restored.play(event)
				restored.restoreAs(restored.app)
			}
			expect(t, plain.rows, lines[3])
			expect(t, restored.rows, lines[3])
		})
	}
}

func TestAnAlertHasTheEventsBehindIt(t *testing.T) {
	for query, want := range map[string]string{
		"from A[v == 3] select k insert into O":                                                "2:x<(A@2:x,3)",
		"from A#window.length(3) select k, count() as n group by k having n > 1 insert into O": "2:x,2<(A@0:x,1)(A@2:x,3)",
		"from A#window.lengthBatch(3) select sum(v) as s insert into O":                        "2:6<(A@0:x,1)(A@1:y,2)(A@2:x,3)",
		"from a = A<2> -> not C and b = B select b.v insert into O":                            "3:4<(a@0:x,1)(a@1:y,2)(b@3:y,4)",
		"from A#window.length(3) join B on A.k == B.k select B.v insert into O":                "3:4<(A@1:y,2)(B@3:y,4)",
		"from A select v * 2 as w insert into M; from M[w == 2] insert into O":                 "0:2<(M@0:2)",
		"@alert from A[v == 1] insert into M; from M insert into O":                            "0:x,1<(A@0:x,1)",
	} {
		b := newBench(t, streams+query)
		b.play("A@0:x,1 A@1:y,2 A@2:x,3 B@3:y,4")
		expect(t, b.alerts, want)
	}
}

func TestRepeatsAreSuppressedByKeyForATimeButTheirRowsAreNot(t *testing.T) {
	for _, query := range []string{
		"@alert(key = 'k', suppress = '1 sec') from A select k insert into O",
		"@alert(suppress = '1 sec') from A select k group by k insert into O",
		"partition with (k of A) begin @alert(suppress = '1 sec') from A select k insert into O end",
	} {
		b := newBench(t, streams+query)
		b.play("A@0:x,1 A@1:y,1 A@999:x,1")
		b.restoreAs(b.app)
		b.play("A@1000:x,1 A@1000:y,1 @9000")
		expect(t, b.alerts, "0:x<(A@0:x,1) 1:y<(A@1:y,1) 1000:x<(A@1000:x,1)")
		expect(t, b.others, "suppressed suppressed")
		if len(b.rows) != 5 || b.Held() > 1 {
			t.Errorf("%s gave %v and holds %d", query, b.rows, b.Held())
		}
	}
}

func TestTheOldestMatchesOfAllKeysAreDroppedAtTheLimit(t *testing.T) {
	b := newBench(t, streams+"partition with (k of A, k of B) begin from every a = A -> b = B select a.v insert into O end")
	b.Limits.Matches = 2
	b.play("A@0:x,1 A@1:y,2 A@2:z,3 A@3:y,4 B@4:x,0 B@5:y,0 B@6:z,0")
	expect(t, b.rows, "5:4 6:3")
	expect(t, b.others, "dropped 1 dropped 1")
}

func TestEventsAreRefusedWhileTooMuchIsHeld(t *testing.T) {
	for query, want := range map[string]string{
		"from T#window.time(1 sec) select v insert into O":                                              "0:1.0 1:2.0 2000:4.0 2001:5.0",
		"from T#window.externalTime(t, 1 sec) select v insert into O":                                   "0:1.0 1:2.0 2000:4.0 2001:5.0",
		"partition with (1 of T) begin from T#window.externalTime(t, 1 sec) select v insert into O end": "0:1.0 1:2.0 2000:4.0 2001:5.0",
		"from T#window.externalTimeBatch(t, 1 sec) select v insert into O":                              "2000:1.0 2000:2.0",
		"from every a = T -> b = T[v == 5] within 1 sec select a.v insert into O":                       "2001:4.0",
	} {
		b := newBench(t, streams+query)
		b.Limits.Held = 3
		b.play("T@0:0,1 T@1:1,2 T@2:2,3 T@2000:2000,4 T@2001:2001,5")
		expect(t, b.rows, want)
		expect(t, b.others, "it holds 3 events, groups and keys, which is its limit")
	}
}

func TestKeysThatHoldNothingAreForgotten(t *testing.T) {
	for _, query := range []string{
		"from A[v > 0] insert into O",
		"from A#window.time(1 sec) select distinctCount(v) as n group by v insert into O",
		"from A#window.timeBatch(1 sec) select sum(v) as n insert all events into O",
		"from every a = A -> b = B within 1 sec select a.v insert into O",
		"from every a = A, not B for 1 sec select a.v insert into O",
		"from A#window.time(1 sec) join B#window.time(1 sec) on A.v == B.v select count() as n insert into O",
	} {
		b := newBench(t, streams+"partition with (k of A, k of B) begin "+query+" end")
		for i := range 50 {
			b.play(fmt.Sprintf("A@%d:key%d,%d", i, i%20, i))
		}
		if b.play("B@10000:other,1 @20000"); b.Held() != 0 || b.Matches() != 0 {
			t.Errorf("%s still holds %d, with %d matches", query, b.Held(), b.Matches())
		}
	}
}

func TestTotalsOfABatchHoldNoEvents(t *testing.T) {
	b := newBench(t, streams+"from A#window.timeBatch(1 hour) select k, avg(v) as mean group by k insert into O")
	b.play(slices.Repeat([]string{"A@0:x,1 A@0:y,3"}, 500)...)
	if b.Held() != 3 {
		t.Errorf("it holds %d", b.Held())
	}
}

func TestTheWorkForAnEventDoesNotGrowWithWhatIsHeld(t *testing.T) {
	const events = 40_000 // If it did, these would be nearly a billion steps.
	for _, query := range []string{
		"from A#window.lengthBatch(1) select maxForever(v) as n group by k insert into N",
		"from A#window.timeBatch(1 hour) select unionSet(createSet(k)) as keys insert into N",
		"from A#window.time(1 hour) select sizeOfSet(unionSet(createSet(k))) as n insert into N",
		"from every a = A<1> -> b = A[k == a[0].k] select b.v insert into N",
	} {
		b, deadline := newBench(t, streams+"@alert from B insert into O;"+query), time.Now().Add(20*time.Second)
		for i := range events {
			if b.play(fmt.Sprintf("A@%d:%d,%d", i, i, i)); time.Now().After(deadline) {
				t.Fatalf("%s has taken only %d events", query, i)
			}
		}
	}
}

func TestTextThatDoublesWithoutEndBecomesNull(t *testing.T) {
	const depth = 21 // Each doubles the backslashes.
	b := newBench(t, streams+"from A select str:length("+strings.Repeat("convert(createSet(", depth)+"k"+strings.Repeat("), 'string')", depth)+") < 100 as short insert into O")
	b.play("A@0:x,1")
	expect(t, b.rows, "0:true")
}

func TestAnEditKeepsTheStateOfWhatHasNotChanged(t *testing.T) {
	b := newBench(t, streams+"from A select count() as n insert into O; from B select count() as n insert into O")
	b.play("A@0:x,1 B@1:x,1")
	edited, _ := check.Text(streams + "from B[v > 0] select count() as n insert into O;\n-- Moved.\n@alert(severity='low') from A\nselect count() as n insert into O;")
	if lost := b.restoreAs(edited); lost != 1 {
		t.Errorf("%d were lost", lost)
	}
	b.play("A@2:x,1 B@3:x,1")
	expect(t, b.rows, "0:1 1:1 2:2 3:1")
}

func TestALeapOfYearsDoesNotRepeatAnAbsenceWithoutEnd(t *testing.T) {
	b := newBench(t, streams+"@alert from B insert into O; from every not A for 1 millisec select 1 as n having n == 2 insert into N")
	b.play("@1700000000000")
	expect(t, b.others, "the clock has leapt over more than 1000000 of its waits; the rest are skipped")
}
