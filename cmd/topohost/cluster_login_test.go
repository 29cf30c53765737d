package main

import (
	"slices"
	"strings"

	"github.com/topohost/topohost/adapters/kafka"
)

// checkClusterLogins needs the users and the topic of TestKafkaLoginsAndWhatIsWrongAtStart.
func (b *broker) checkClusterLogins() {
	b.topology(`"topics": "secured"`, `"say": {"script": ["sh", "-c", "env >&2; cat"], "inputs": ["in"], "with": {"per": "batch"}}`)
	ca, login := "&ca="+b.cluster.Path("kafka.crt"), "&mechanism=scram-sha-512&user=ann"
	for _, c := range []struct {
		listener, query, password string
		status                    int
		says                      string
	}{
		{"kafka-login", ca + login, "open-sesame", exitDone, "KAFKA="},
		{"kafka-login", ca + login, "wrong-sesame", exitFailed, kafka.PasswordVariable},
		{"kafka-login", "&tls=true" + login, "open-sesame", exitFailed, `see "ca" and "server_name" in the URL`},
		{"kafka-login", ca, "", exitFailed, `check "tls", "mechanism" and "user" in the URL`},
		{"kafka", login, "open-sesame", exitFailed, `leave "mechanism" and "user" out`},
		{"kafka-unused", "", "", exitFailed, "connection refused"},
		{"kafka", "&partition=1", "", exitMistake, `Did you mean "partitions"?`},
	} {
		host := *b
		host.env = append(slices.Clip(b.env), kafka.PasswordVariable+"="+c.password)
		url := "kafka://" + b.cluster.Address(c.listener) + "/logins?partitions=1" + c.query
		said := host.told(c.status, "--state", "clustered", "--cluster", url)
		if !strings.Contains(said, c.says) || strings.Contains(said, "sesame") || strings.Contains(said, kafka.PasswordVariable+"=") {
			b.Errorf("with %s it says\n%s", url, said)
		}
	}
}
