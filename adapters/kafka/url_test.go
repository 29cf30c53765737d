package kafka

import (
	"crypto/tls"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/topohost/topohost/host"
)

func TestAURLGivesAClusterAndItsClients(t *testing.T) {
	const password = "open-sesame"
	c, err := ClusterAt("kafka://127.0.0.1:1,[::1]:2,localhost/my.words?partitions=6&replicas=2&session=1m&server_name=k&mechanism=SCRAM-SHA-256&user=ann", password)
	if err != nil {
		t.Fatal(err)
	} else if c.Name != "my.words" || c.Partitions != 6 || c.Replicas != 2 || c.Session != time.Minute {
		t.Errorf("got %+v", c)
	}
	client, err := c.Connect(kgo.ClientID("mine"))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	seeds, _ := client.OptValue(kgo.SeedBrokers).([]string)
	secured, _ := client.OptValue(kgo.DialTLSConfig).(*tls.Config)
	logins, _ := client.OptValue(kgo.SASL).([]sasl.Mechanism)
	if !slices.Equal(seeds, []string{"127.0.0.1:1", "[::1]:2", "localhost:9092"}) || client.OptValue(kgo.ClientID) != "mine" ||
		secured == nil || secured.ServerName != "k" || secured.InsecureSkipVerify || len(logins) != 1 || logins[0].Name() != "SCRAM-SHA-256" {
		t.Errorf("the client has %q, %v, %+v and %v", seeds, client.OptValue(kgo.ClientID), secured, logins)
	}
	if shown := host.Redact("it is " + password); shown != "it is ***" {
		t.Errorf("the host would show %q", shown)
	}
}

func TestAWrongURLIsRefusedWithItsCause(t *testing.T) {
	for url, cause := range map[string]string{
		"":                                      "write it as kafka://",
		"k:9092":                                "write it as kafka://",
		"kafka:///words":                        "write it as kafka://",
		"kafka://k:port":                        `"k:port" is not the address of a broker`,
		"kafka://ann:hunter2@k":                 PasswordVariable,
		"kafka://ann:hunter2/?x@k":              PasswordVariable,
		"kafka://k?password=hunter2":            PasswordVariable,
		"kafka://k?mechanism=plain&user=a@b":    "needs a password",
		"kafka://k?user=ann":                    `"mechanism" and "user" go together`,
		"kafka://k/a/b":                         `"a/b" cannot start the names of topics`,
		"kafka://k/" + strings.Repeat("n", 101): "up to 100",
		"kafka://k?partition=3":                 `Did you mean "partitions"?`,
		"kafka://k?partitions=0":                "from 1 to 256",
		"kafka://k?partitions=257":              "from 1 to 256",
		"kafka://k?replicas=1&replicas=2":       `"replicas" is given 2 times`,
		"kafka://k?session=8":                   "a length of time",
		"kafka://k?session=2h":                  "at most 1h",
		"kafka://k?tls=false&ca=ca.pem":         `"ca" is for TLS`,
		"kafka://k?ca=absent.pem":               "absent.pem: no such file",
		"kafka://k?tls=true;user=ann":           "what follows the question mark",
	} {
		if _, err := ClusterAt(url, ""); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", url, err, cause)
		}
	}
}
