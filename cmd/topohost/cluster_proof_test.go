package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/topohost/topohost/cmd/internal/services"
)

// wordsTopology counts in Python state, and beside that in windows of event time, which a second bolt sums up.
const wordsTopology = `{"name": "words", "config": {"topohost.checkpoint.secs": 0.2},
"spouts": {"in": {"use": "kafka", "with": {"brokers": "${KAFKA}", "topics": "${NAME}-in", "format": "json", "fields": ["text", "at"]}}},
"bolts": {
 "split": {"python": "words.py:split", "inputs": ["in"], "keep": ["at"], "outputs": ["word"]},
 "count": {"python": "words.py:count", "inputs": [{"from": "split", "fields": ["word"]}], "outputs": ["word", "count"]},
 "counts": {"use": "kafka", "inputs": ["count"], "with": {"brokers": "${KAFKA}", "topic": "${NAME}-counts", "key": "word"}},
 "second": {"use": "count", "inputs": ["split"], "parallelism": 2, "with": {"by": ["word"], "window": "1s", "time": "at", "lateness": "0s", "idle": "10m", "emit": "closed"}},
 "sum": {"use": "aggregate", "inputs": ["second"], "with": {"by": [], "window": "2s", "time": "window", "emit": "closed", "results": {"words": {"sum": "count"}}}},
 "sums": {"use": "kafka", "inputs": ["sum"], "with": {"brokers": "${KAFKA}", "topic": "${NAME}-sums"}}}}`

const wordsBolts = `def split(text):
    yield from text.split()

def count(word, state):
    state["n"] = state.get("n", 0) + 1
    return word, state["n"]`

func TestKafkaClusterCountsWordsExactly(t *testing.T) {
	eachClusterSeed(t, "die broker add wipe", func(t *testing.T, seed int, mishaps []string) {
		const partitions = 5
		name, rng := fmt.Sprint("words", seed), rand.New(rand.NewPCG(uint64(seed), 1))
		f := newFleet(newBroker(t), name, 6, shortSession)
		f.env = append(f.env, "NAME="+name)
		f.write("topology.json", wordsTopology)
		f.write("words.py", wordsBolts)
		f.create(name+"-in", partitions)
		f.create(name+"-counts", 2)
		f.create(name+"-sums", 1)

		now, total, wantCounts, wantSums := time.Date(2024, 1, 9, 8, 0, 0, 0, time.UTC), 0, map[string]int{}, map[string]int{}
		say := func(at time.Time) {
			var records []*kgo.Record
			for i := range 2 * partitions {
				words := []string{fmt.Sprint("w", rng.IntN(10)), fmt.Sprint("w", rng.IntN(1000))}
				for _, word := range words {
					total, wantCounts[word] = total+1, wantCounts[word]+1
					wantSums[at.Truncate(2*time.Second).Format(time.RFC3339)]++
				}
				value := fmt.Sprintf(`{"text": %q, "at": %d}`, strings.Join(words, " "), at.UnixMilli())
				records = append(records, &kgo.Record{Topic: name + "-in", Partition: int32(i % partitions), Value: []byte(value)})
			}
			f.send(records...)
		}
		f.feed = func() { now = now.Add(300 * time.Millisecond); say(now) }
		f.suffer(seed, mishaps)
		last := now.Add(time.Minute) // It closes all the other windows.
		say(last)
		delete(wantSums, last.Truncate(2*time.Second).Format(time.RFC3339))
		f.await("every count", func() bool { return len(f.values(name+"-counts")) >= total })
		f.await("every window", func() bool { return len(f.values(name+"-sums")) >= len(wantSums) })
		f.stopAll()

		counts, sums := map[string]int{}, map[string]int{}
		for _, value := range append(f.values(name+"-counts"), f.values(name+"-sums")...) {
			var got struct {
				Word, Window string
				Count, Words int
			}
			if must(t, json.Unmarshal([]byte(value), &got)); got.Window != "" {
				sums[got.Window] += got.Words
			} else if counts[got.Word]++; got.Count != counts[got.Word] {
				t.Fatalf("%s should have the count %d", value, counts[got.Word])
			}
		}
		if !maps.Equal(counts, wantCounts) {
			t.Errorf("the counts are %.300s, want %.300s", fmt.Sprint(counts), fmt.Sprint(wantCounts))
		}
		if !maps.Equal(sums, wantSums) || len(f.values(name+"-sums")) != len(wantSums) {
			t.Errorf("the windows are %v, want %v", sums, wantSums)
		}
	})
}

func TestKafkaClusterRunsMobilelogFromHDFSToHBase(t *testing.T) {
	eachClusterSeed(t, "freeze restart", func(t *testing.T, seed int, mishaps []string) {
		const perFile, mostFiles = 50, 1500
		name := fmt.Sprint("mobile", seed)
		f := newFleet(newBroker(t), name, 6, shortSession)
		c := sharedCluster(t, services.HBase, services.NameNode, services.DataNode)
		h := newHDFSSite(t, c)
		must(t, h.MkdirAll(h.path("logs"), 0o777))
		f.env = append(f.env, "LOGS="+h.url("logs"), "STORE="+c.HBase())
		f.write("topology.json", strings.NewReplacer(`"outage:`, `"`+name+`:`, `secs": 0.1`, `secs": 0.2`).Replace(outageTopology(f.project)))
		lines := generatedLines(f.project, perFile*mostFiles)

		files := 0
		f.feed = func() {
			if files == mostFiles {
				return
			}
			folder := fmt.Sprint("new", files)
			content := strings.Join(lines[files*perFile:][:perFile], "")
			f.write(fmt.Sprintf("fed/%d.TXT", files), content)
			f.write(fmt.Sprintf("%s/%d.TXT", folder, files), content)
			staged := h.putLogs(f.project, folder, "staged")[0]
			must(t, h.Rename(h.path("staged/"+staged), h.path("logs/"+staged)))
			files++
		}
		f.suffer(seed, mishaps)
		f.stopAll()
		f.run(exitDone, "run", "--once", "--cluster", f.url, "--state", "host1")
		expectMobilelog(f.project, c, name, lines[:files*perFile], filepath.Join(f.dir, "fed"))
	})
}
