package kerberos

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
)

// What needs a real KDC is tested through the command, in cmd/topohost.

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o600)))
	return path
}

func environment(pairs ...string) func(string) string {
	return func(name string) string {
		if i := slices.Index(pairs, name); i >= 0 {
			return pairs[i+1]
		}
		return ""
	}
}

func TestSettingsAreReadAsMITKerberosReadsThem(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/conf.d/policy", "[libdefaults]\npermitted_enctypes = DEFAULT, -rc4 -aes128-cts camellia256-cts-cmac\n")
	write(t, dir+"/conf.d/policy.bak", "[libdefaults]\ndefault_realm = OLD.TEST\n")
	first := write(t, dir+"/first", strings.ReplaceAll("\ufeffincludedir "+dir+`/conf.d
[libdefaults]
  # A comment.
  default_realm = A.TEST
  dns_canonicalize_hostname = fallback
  dns_lookup_kdc = false
  default_ccache_name = FILE:/run/%{uid}/cc
[realms]
  A.TEST = {
    auth_to_local_names = {
      kdc = someone
    }
    kdc = one.a.test
    kdc = https://proxy.a.test/
    kdc = [::1]:750
  }
[domain_realm]
  .a.test = A.TEST
  b.a.test = B.TEST
`, "\n", "\r\n"))
	second := write(t, dir+"/second", "[libdefaults]\ndefault_realm = B.TEST\n[realms]\nA.TEST =\n{\nkdc = two.a.test:89\n}")
	s, err := loadSettings(environment("KRB5_CONFIG", first+":"+dir+"/absent:"+second))
	must(t, err)
	got := fmt.Sprintln(s.option("default_realm"), s.usesDNS(), s.cache(), s.listedKDCs("A.TEST"), s.ciphers("default_tkt_enctypes"),
		s.realmOf("nn/x.y.a.test"), s.realmOf("nn/x.b.a.test"), s.realmOf("nn/other.test") == "")
	if want := fmt.Sprintf("A.TEST false FILE:/run/%d/cc [one.a.test:88 [::1]:750 two.a.test:89] [18 20 19] A.TEST B.TEST true\n", os.Getuid()); got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestBadSettingsNameThePlace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "krb5.conf")
	for content, want := range map[string]string{
		"[realms]\nA.TEST = {\nkdc\n": path + ":3: expected NAME = VALUE",
		"include " + path:             "includes nest more than 8 deep",
		"include " + path + ".absent": "no such file",
		"\xff\xfe[\x00":               "is not UTF-8 text",
	} {
		if _, err := loadSettings(environment("KRB5_CONFIG", write(t, path, content))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func newKeytab(t *testing.T, versions ...uint8) []byte {
	keys := keytab.New()
	for _, version := range versions {
		must(t, keys.AddEntry("ada", "A.TEST", fmt.Sprint("password", version), time.Now(), version, etypeID.AES256_CTS_HMAC_SHA1_96))
	}
	content, err := keys.Marshal()
	must(t, err)
	return content
}

func TestTheNewestKeyIsUsed(t *testing.T) {
	_, keys, err := readKeytab(write(t, t.TempDir()+"/keytab", string(newKeytab(t, 1, 3, 2))), principal{})
	must(t, err)
	if len(keys.Entries) != 1 || keys.Entries[0].KVNO != 3 {
		t.Errorf("got %v", keys)
	}
}

func TestADamagedKeytabIsNotQuoted(t *testing.T) {
	content, path := newKeytab(t, 1), t.TempDir()+"/keytab"
	for size := range len(content) {
		_, _, err := readKeytab(write(t, path, string(content[:size])), principal{})
		if want := path + " is not a Kerberos keytab, or is empty or damaged"; err == nil || err.Error() != want {
			t.Fatalf("the first %d bytes: %q", size, err)
		}
	}
}

// mockKDC answers each request over TCP with an error. With code 0 it says nothing.
func mockKDC(t *testing.T, code int32) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	refusal := messages.NewKRBError(grantingService("A.TEST"), "A.TEST", code, "")
	answer, err := refusal.Marshal()
	must(t, err)
	go func() {
		for code != 0 {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = conn.Read(make([]byte, 4096))
			_, _ = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(answer))), answer...))
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func logInAt(t *testing.T, kdcs ...string) error {
	dir := t.TempDir()
	login := newLogin(environment(
		"KRB5_CONFIG", write(t, dir+"/conf", "[libdefaults]\ndns_lookup_kdc = false\n[realms]\nA.TEST = {\nkdc = "+strings.Join(kdcs, "\nkdc = ")+"\n}"),
		"KRB5_CLIENT_KTNAME", write(t, dir+"/keytab", string(newKeytab(t, 1)))))
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
	defer cancel()
	_, err := login.Client(ctx, "nn/localhost")
	must(t, ctx.Err())
	return err
}

func TestClockSkewIsReportedPastSilentKDCs(t *testing.T) {
	t.Parallel()
	if err := logInAt(t, mockKDC(t, 0), mockKDC(t, 0), mockKDC(t, errorcode.KRB_AP_ERR_SKEW)); !errors.Is(err, errSkew) {
		t.Error(err)
	}
}

func TestSilentKDCsAreGivenUpOn(t *testing.T) {
	t.Parallel()
	kdcs := []string{mockKDC(t, 0), mockKDC(t, 0), mockKDC(t, 0), mockKDC(t, 0)}
	if err := logInAt(t, kdcs...); !errors.Is(err, ErrNoKDC) || !strings.HasSuffix(err.Error(), strings.Join(kdcs, ", ")) {
		t.Error(err)
	}
}
