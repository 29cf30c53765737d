package secret

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/topohost/topohost/host/option"
)

func forget() { known.short, known.pieces = nil, nil }

func text(s string) *option.Value { return &option.Value{Kind: option.String, Text: s} }

func TestASettingIsMaskedByItsNameAndValue(t *testing.T) {
	for _, c := range [][3]string{
		{"password", "x", "***"},
		{"PGPASSWORD", "hunter2", "***"},
		{"apiKey", "fig", "***"},
		{"AWS_SECRET_ACCESS_KEY", "abc/def", "***"},
		{"Authorization", "Bearer abcdef", "***"},
		{"PASSWORD_PROD", "fig", "***"},
		{"auth_header", "Bearer abcdef0123456789", "***"},
		{"STRIPE_KEY", "sk_live_0123456789", "***"},
		{"slack_webhook_url", "https://hooks.example/T0/B0", "***"},
		{"store", "redis://:p@ss/word@host:1/0", "redis://:***@host:1/0"},
		{"url", "https://host/x?a=1&access_token=abc&b=2", "https://host/x?a=1&access_token=***&b=2"},
		{"dsn", "host=db password='a b' user=u", "host=db password='***' user=u"},
		{"script", "curl -u me:pw -H 'X-Api-Key: abc' x", "curl -u me:*** -H 'X-Api-Key: ***' x"},
		{"script", "login --password pw --user me", "login --password *** --user me"},
		{"dsn", "app:p@ss@tcp(db:3306)/x", "app:***@tcp(db:3306)/x"},
		{"url", "https://host/x?sv=1&sig=abcdef0123456789", "https://host/x?sv=1&sig=***"},
		{"db_pw", "fig", "***"},
		{"tokens", "abcdef0123456789", "***"},
		{"sig", "0.05"},
		{"url", "http://host:80/a@b"},
		{"script", "login --password=$PASSWORD"},
		{"time_key", "timestamp"},
		{"key", "user_id"},
		{"token_col", "word"},
		{"auth_log", "logs/auth.log"},
		{"tokens", "4096"},
		{"max_token", "4096"},
		{"tokenizer", "whitespace"},
		{"author", "someone"},
		{"password_file", "secrets.txt"},
		{"token_url", "https://login.example/oauth"},
		{"USE_TOKEN", "true"},
		{"credentials", "/"},
	} {
		forget()
		name, value, want := c[0], c[1], c[2]
		if want == "" {
			want = value
		}
		var shown map[string]string
		settings := &option.Value{Kind: option.Object, Members: []option.Member{{Key: text(name), Value: text(value)}}}
		if err := json.Unmarshal(JSON(settings), &shown); err != nil || shown[name] != want {
			t.Errorf("%s: %s is shown as %q, want %q (%v)", name, value, shown[name], want, err)
		}
	}
}

func TestAPairMayBeAHeader(t *testing.T) {
	forget()
	for pair, want := range map[[2]string]string{
		{"Authorization", "Bearer abcdef0123456789"}: `["Authorization","***"]`,
		{"token", "day"}: `["token","day"]`,
	} {
		if got := JSON(&option.Value{Kind: option.List, Items: []*option.Value{text(pair[0]), text(pair[1])}}); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDataHidesASecretInKeysAndBytes(t *testing.T) {
	forget()
	Add("state")
	Add("hunter2")
	const given = `{"key":{"a":"{"},"state":{"calls":{"hunter2":1},"b":{"base64":"aHVudGVyMg=="}}}`
	const want = `{"key":{"a":"{"},"state":{"calls":{"***":1},"b":{"base64":"***=="}}}`
	if got := HideJSON([]byte(given)); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestHideSparesOrdinaryText(t *testing.T) {
	forget()
	for _, value := range []string{"test", "1234", "ab", "hunter2", "https://hooks.example/services/T0123"} {
		Add(value)
	}
	for given, want := range map[string]string{
		"the latest tests, about 112345":      "the latest tests, about 112345",
		"https://hooks.example/ is down":      "https://hooks.example/ is down",
		"write to a@b.example at 10:30":       "write to a@b.example at 10:30",
		`'test', x\ntest, %20test, pin1234`:   `'***', x\n***, %20***, pin***`,
		"myhunter2hunter2!":                   "my***!",
		"POST /services/T0123 failed":         "POST /*** failed",
		"amqp://guest:unheard-of@host is off": "amqp://guest:***@host is off",
	} {
		if got := Hide(given); got != want {
			t.Errorf("%q became %q, want %q", given, got, want)
		}
	}
}

func TestASecretIsHiddenHoweverItIsQuotedOrCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		forget()
		value := rapid.StringMatching(`Z( ?[A-Y0-9"'\\%/+&é<]){3,30}Z`).Draw(t, "secret")
		Add(value)
		asJSON, _ := json.Marshal(value)
		forms := []string{value, fmt.Sprintf("%q", value), string(asJSON), url.QueryEscape(value)}
		if len(value) > pieceBytes {
			forms = append(forms, value[:pieceBytes])
		}
		for _, form := range forms {
			if got := Hide("before~" + form + "~after"); strings.ReplaceAll(got, `"`, "") != "before~***~after" {
				t.Fatalf("%s became %s", form, got)
			}
		}
	})
}

func TestBlotKeepsEveryPlace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{`"password"`, "token", ":", "=", " ", "\n", `"`, "'", "${A:-", "${", "}", "é", "--pass", ",", "://u:", "@", "x"})
		source := strings.Join(rapid.SliceOf(pieces).Draw(t, "source"), "")
		blotted := Blot([]byte(source))
		for i := range len(source) {
			if blotted[i] != source[i] && (blotted[i] != '*' || source[i] == '\n') {
				t.Fatalf("%q became %q", source, blotted)
			}
		}
	})
}
