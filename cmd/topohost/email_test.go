package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// A postOffice is an SMTP server with one user. It refuses the mailbox "gone", and any message that has the word "spam".
type postOffice struct {
	mu       sync.Mutex
	messages []letter
	busy     bool
}

type letter struct {
	to     []string
	header mail.Header
	body   string
}

type mailSession struct {
	office *postOffice
	to     []string
}

var _ smtp.AuthSession = (*mailSession)(nil)

func (*mailSession) AuthMechanisms() []string { return []string{sasl.Plain} }
func (*mailSession) Logout() error            { return nil }
func (s *mailSession) Reset()                 { s.to = nil }

func (*mailSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if user != "app" || password != "sesame-42" {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *mailSession) Mail(string, *smtp.MailOptions) error {
	s.office.mu.Lock()
	defer s.office.mu.Unlock()
	if s.office.busy {
		return &smtp.SMTPError{Code: 451, Message: "try later"}
	}
	return nil
}

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	if s.to = append(s.to, to); strings.HasPrefix(to, "gone@") {
		return &smtp.SMTPError{Code: 550, Message: "no such mailbox"}
	}
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	message, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
	if strings.Contains(string(body), "spam") {
		return &smtp.SMTPError{Code: 554, Message: "looks like spam"}
	}
	s.office.mu.Lock()
	defer s.office.mu.Unlock()
	s.office.messages = append(s.office.messages, letter{s.to, message.Header, string(body)})
	return err
}

func (o *postOffice) change(action func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	action()
}

func (o *postOffice) received() (letters []letter) {
	o.change(func() { letters = slices.Clone(o.messages) })
	return letters
}

// mailProject mails an alert for each row of in.jsonl. scheme is "plain", "starttls" or "smtps".
func mailProject(t *testing.T, scheme, more string) (project, *postOffice) {
	p, office := newProject(t, "json"), new(postOffice)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailSession{office: office}, nil }))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := "smtp://" + listener.Addr().String()
	if server.AllowInsecureAuth = scheme == "plain"; scheme != "plain" {
		p.writeCertificate("mail", time.Now().Add(time.Hour))
		certificate, err := tls.LoadX509KeyPair(filepath.Join(p.dir, "mail.crt"), filepath.Join(p.dir, "mail.key"))
		must(t, err)
		server.TLSConfig, more = &tls.Config{Certificates: []tls.Certificate{certificate}}, more+`"tls": {"ca": "mail.crt"},`
	}
	if scheme == "smtps" {
		listener, address = tls.NewListener(listener, server.TLSConfig), "smtps://"+listener.Addr().String()
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	p.write("topology.json", `{"name": "mailing", "spouts": {"In": {"use": "files", "with": {"path": "in.jsonl"}}},
		"bolts": {"watch": {"use": "cep", "inputs": ["In"], "with": {"app": "define stream In (text string); from In insert into Seen"}},
			"mail": {"use": "email", "inputs": ["watch"], "with": {`+more+` "url": "`+address+`", "user": "app", "password": "${PASSWORD:-sesame-42}",
				"from": "Alerts <alerts@example.com>", "to": ["${TO:-ops@example.com}"]}}}}`)
	return p, office
}

func TestEventTextCannotAddHeadersRecipientsOrMessages(t *testing.T) {
	t.Parallel()
	p, office := mailProject(t, "plain", `"subject": "{severity}: {values.text}",`)
	p.write("in.jsonl", `{"text": "a\r\nBcc: thief@example.com\r\n\r\nb"}
		{"text": "c\r\n.\r\nMAIL FROM:<x@example.com>\n.\nRCPT TO:<thief@example.com>"}
		{"text": "=?utf-8?q?d=0D=0ABcc:_thief?= é\u0085\u2028\u0000"}
		{"text": "`+strings.Repeat("x", 5000)+`"}`+"\n")
	p.run(0, "run", "--once")
	var subjects []string
	for _, l := range office.received() {
		subject, err := new(mime.WordDecoder).DecodeHeader(l.header.Get("Subject"))
		subjects = append(subjects, subject)
		headers := strings.Join(slices.Sorted(maps.Keys(l.header)), " ")
		if must(t, err); !slices.Equal(l.to, []string{"ops@example.com"}) ||
			headers != "Auto-Submitted Content-Transfer-Encoding Content-Type Date From Message-Id Mime-Version Subject To" {
			t.Errorf("a message to %v has the headers %s", l.to, headers)
		}
	}
	want := []string{
		"warning: a Bcc: thief@example.com b", "warning: c . MAIL FROM:<x@example.com> . RCPT TO:<thief@example.com>",
		"warning: = ?utf-8?q?d=0D=0ABcc:_thief?= é", "warning: " + strings.Repeat("x", 190) + "…",
	}
	if !slices.Equal(subjects, want) || !strings.Contains(office.received()[1].body, "text: c\r\n.\r\nMAIL FROM") {
		t.Errorf("the subjects are %q", subjects)
	}
}

func TestMailGoesOverTLSAndWrongSettingsAreReportedAtStart(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"starttls", "smtps"} {
		p, office := mailProject(t, scheme, `"batch": 10,`)
		p.write("in.jsonl", `{"text": "one"}`+"\n"+`{"text": "two"}`+"\n")
		for setting, cause := range map[string]string{"PASSWORD=wrong-one": "535", "TO=gone@example.com": "gone@example.com: 550"} {
			if said, err := p.command("run", "--once", "--set", setting).CombinedOutput(); exitStatus(err) != 1 || !strings.Contains(string(said), cause) {
				t.Errorf("%s with %s gave %v: %s", scheme, setting, err, said)
			}
		}
		p.run(0, "run", "--once")
		if got := office.received(); len(got) != 1 || got[0].header.Get("Subject") != "[warning] watch (and 1 more)" || !strings.Contains(got[0].body, "text: two") {
			t.Errorf("%s delivered %v", scheme, got)
		}
	}
}

func TestMailWaitsThroughAnOutageAndACrashAndARefusalIsADeadLetter(t *testing.T) {
	t.Parallel()
	p, office := mailProject(t, "plain", `"body": "{values.text}",`)
	p.write("in.jsonl", `{"text": "one"}`+"\n"+`{"text": "spam"}`+"\n"+`{"text": "two"}`+"\n")
	office.change(func() { office.busy = true })
	s := p.serve()
	s.awaitLog("wait.*try later")
	s.kill()
	office.change(func() { office.busy = false })
	p.run(3, "run", "--once")
	var bodies []string
	for _, l := range office.received() {
		bodies = append(bodies, strings.TrimSpace(l.body))
	}
	if dead := p.run(0, "dead"); !slices.Equal(bodies, []string{"one", "two"}) || strings.Count(dead, "looks like spam") != 1 {
		t.Errorf("delivered %q, with the dead letters %s", bodies, dead)
	}
}

func TestAlertsGoToAWebhook(t *testing.T) {
	t.Parallel()
	bodies := make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); r.Method == http.MethodPost && !errors.Is(err, io.ErrUnexpectedEOF) {
			bodies <- string(body)
		}
	}))
	defer hook.Close()
	p := newProject(t, "json")
	p.write("in.txt", "up\ndown\ndown\n")
	p.write("topology.json", fmt.Sprintf(`{"name": "hook", "spouts": {"In": {"use": "files", "with": {"path": "in.txt"}}},
		"bolts": {"watch": {"use": "cep", "inputs": ["In"], "with": {"app": "define stream In (line string); @alert(suppress = '1 hour') from In[line == 'down'] insert into Down"}},
			"hook": {"use": "http", "inputs": ["watch"], "with": {"url": %q, "format": "single"}}}}`, hook.URL))
	if p.run(0, "run", "--once"); len(bodies) != 1 || !strings.HasPrefix(<-bodies, `{"policy":"watch","severity":"warning","query":"Down",`) {
		t.Errorf("%d more were posted", len(bodies))
	}
}
