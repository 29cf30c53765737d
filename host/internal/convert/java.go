package convert

import (
	"regexp"
	"strings"

	"github.com/topohost/topohost/host/option"
)

// An equivalent says what does the job of the Java classes whose names, without their package, match.
type equivalent struct {
	class *regexp.Regexp
	hint  string
}

const ownCode = `a "python" or "ruby" function`

var spoutEquivalents = []equivalent{
	{regexp.MustCompile(`^FileReadSpout$`), `The built-in "files" reads lines from files: {"use": "files", "with": {"path": "in/*.txt"}}.`},
	{regexp.MustCompile(`^HdfsSpout$`), `The built-in "files" does this: ` +
		`{"use": "files", "with": {"path": "hdfs://host/in", "archive": "hdfs://host/done"}}.`},
	{regexp.MustCompile(`^(TestWord|RandomSentence|RandomInteger|Const|StringGen|Feeder|FixedTuple)Spout$`),
		`It makes sample data. The built-in "files" emits the lines of a file of it: ` +
			`{"use": "files", "with": {"path": "words.txt"}, "outputs": ["word"]}.`},
	{regexp.MustCompile(`Kafka.*Spout`), `The built-in "kafka" reads topics, and goes on from the group's offsets: ` +
		`{"use": "kafka", "with": {"brokers": "host:9092", "topics": "in", "group": "NAME", "include": ["key"]}}.`},
	{regexp.MustCompile(`^DRPCSpout$`), `The built-in "drpc" emits the same fields: {"use": "drpc", "with": {"function": "NAME"}}.`},
	{regexp.MustCompile(`^(Jms|Mqtt|Kinesis|EventHub|RocketMq|Socket).*Spout$`),
		`No built-in reads that source. Write a "python" spout with its client, or run a program that prints lines as a "script" spout.`},
}

var boltEquivalents = []equivalent{
	{regexp.MustCompile(`^(LogInfo|Printer|TestPrint|Print)Bolt$`),
		`The built-in "write" prints tuples: {"use": "write", "with": {"path": "-"}}.`},
	{regexp.MustCompile(`^(TestWordCounter|(Stateful)?WordCounter|WordCount|(Word)?Count(er)?Bolt)$`),
		`The built-in "count" emits running counts: {"use": "count", "with": {"by": ["word"]}}.`},
	{regexp.MustCompile(`^TestGlobalCount$`), `The built-in "count" counts all tuples together: {"use": "count", "with": {"by": []}}.`},
	{regexp.MustCompile(`^RollingCount(Agg)?Bolt$`), `The built-in "count" counts in sliding windows: ` +
		`{"use": "count", "with": {"by": ["word"], "window": "5m", "slide": "1m"}}.`},
	{regexp.MustCompile(`Rank(ings|er)Bolt$`), `The built-in "aggregate" ranks values: ` +
		`{"use": "aggregate", "with": {"results": {"top": {"top": "word", "latest": "count"}}}}.`},
	{regexp.MustCompile(`^(Hdfs|SequenceFile|AvroGenericRecord)Bolt$`), `The built-in "write" writes text, JSON Lines, CSV or Parquet: ` +
		`{"use": "write", "with": {"path": "hdfs://host/out.jsonl", "rotate": {"size": "128MB"}}}.`},
	{regexp.MustCompile(`^HBaseBolt$`), `The built-in "table" writes rows: ` +
		`{"use": "table", "with": {"store": "hbase://zk:2181", "table": "words", "row": "{word}", "columns": {"cf": ["count"]}}}.`},
	{regexp.MustCompile(`^HBaseLookupBolt$`), `The built-in "lookup" adds a row's cells to each tuple.`},
	{regexp.MustCompile(`^KafkaBolt$`), `The built-in "kafka" writes topics: ` +
		`{"use": "kafka", "with": {"brokers": "host:9092", "topic": "out", "key": "word", "value": "count"}}.`},
	{regexp.MustCompile(`^Redis.*Bolt$`), `The built-ins "redis", "redis-lookup" and "redis-filter" store, look up and filter.`},
	{regexp.MustCompile(`^Jdbc.*Bolt$`), `The built-ins "sql" and "sql-lookup" write and read PostgreSQL, MySQL and SQLite.`},
	{regexp.MustCompile(`^(Mongo|Cassandra|Es[A-Z]|Solr|Hive|Jms|Mqtt|HBase|OpenTsdb).*Bolt$`),
		`No built-in reaches that system. Write ` + ownCode + ` with its client. The built-in "table" stores rows locally.`},
	{regexp.MustCompile(`^JoinBolt$`), `The built-in "join" does this: {"use": "join", "with": {"by": ["id"], "window": "10s"}}.`},
	{regexp.MustCompile(`Window`), `The built-in "aggregate" sums up windows, and "window" hands each one whole to ` + ownCode + `.`},
	{regexp.MustCompile(`^ReturnResults$`), `The built-in "return" answers requests: {"use": "return"}.`},
	{regexp.MustCompile(`^(PrepareRequest|JoinResult)$`), `Remove it. A "drpc" spout with "linear": true emits "request" and "args", ` +
		`and the built-in "return" takes the request and its result.`},
	{regexp.MustCompile(`^(CoordinatedBolt|BatchBoltExecutor|KeyedFairBolt)$`),
		`The built-in "collect" waits for all the tuples of a request, and sums them up or hands them to ` + ownCode + `.`},
	{regexp.MustCompile(`^(DevNull|Id|Identity)Bolt$`), `It changes nothing. Remove it, and let any readers read its input.`},
}

func simpleName(class string) string { return class[strings.LastIndexAny(class, ".$")+1:] }

// javaOnly reports what needs a JVM, and returns the gap that marks it in a draft.
func (c *converter) javaOnly(r option.Reporter, at *option.Value, what, hint string) *option.Value {
	gap := broken(at)
	c.gaps[gap] = "Not converted: " + what + ".\n" + hint
	if c.home == "" && len(c.gaps) == 1 {
		hint += "\n\"topohost import --draft\" writes a topology.json in which to replace what is Java."
	}
	r.Problem(literal(at, option.String, at.Text), hint, "%s, and topohost has no JVM", what)
	return gap
}

func (c *converter) javaPart(p *part, class *option.Value) {
	equivalents := boltEquivalents
	if p.isSpout {
		equivalents = spoutEquivalents
	}
	hint := `Rewrite it as ` + ownCode + `, a "script" or a Go "plugin". If it only starts a multilang script, give that as "command".`
	for _, e := range equivalents {
		if e.class.MatchString(simpleName(class.Text)) {
			hint = e.hint
			break
		}
	}
	p.gap = c.javaOnly(p.Reporter, class, describeClass(class), hint)
}

// describeClass takes a class with no name for a serialized object.
func describeClass(class *option.Value) string {
	if class.Text == "" {
		return "it is a serialized Java object"
	}
	return class.Text + " is a Java class"
}

// customGrouping converts the one grouping class that has an equal here, if its arguments are understood.
func (c *converter) customGrouping(in *input, class *option.Value, understood bool) {
	isPartialKey := strings.HasSuffix(class.Text, ".storm.grouping.PartialKeyGrouping")
	if isPartialKey && understood {
		in.grouping = class.Part("partial-key")
		return
	}
	hint := `Group by an "expression", choose the task with the grouping "index", or let the sender name it with "direct".`
	if isPartialKey {
		hint = `The grouping "partial-key" is the same, with its own choice of tasks.`
	}
	in.grouping, in.fields = c.javaOnly(c.About("custom grouping"), class, describeClass(class), hint), nil
}
