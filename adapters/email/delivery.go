package email

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	gomail "github.com/wneessen/go-mail"

	"github.com/topohost/topohost/adapters/internal/posted"
	"github.com/topohost/topohost/host/component"
)

const markPrefix = "email-"

// Mark names a delivery. Message-IDs are made of that, so a repeat has the same.
func (*definition) Mark(context.Context, []byte) ([]byte, error) {
	return []byte(markPrefix + rand.Text()), nil
}

// A delivery is how far the sink has got with one checkpoint's tuples.
type delivery struct {
	mark     string
	tuples   []posted.Tuple
	done     int
	refused  component.Refused
	progress string // The path of the file that has done.
}

func (d *definition) Deliver(ctx context.Context, mark, data []byte) error {
	if !strings.HasPrefix(string(mark), markPrefix) {
		return errors.New("an earlier run left output of another kind of bolt with this name. Undo the edit, or rename this bolt")
	} else if d.underWay == nil || d.underWay.mark != string(mark) {
		d.underWay = &delivery{mark: string(mark), tuples: posted.Parse(data), progress: filepath.Join(d.folder, "progress")}
		d.underWay.loadProgress()
	}
	y := d.underWay
	// A server may end a session after so many messages, which is no outage.
	for y.done < len(y.tuples) {
		before := y.done
		if err := d.talk(ctx, func(s session) error { return d.send(s, y) }); err != nil && y.done == before {
			return component.Unavailable{Cause: fmt.Errorf("cannot send mail through %s: %w", d.place, err)}
		}
	}
	if d.underWay = nil; y.refused != nil {
		return y.refused
	}
	return nil
}

func (d *definition) send(s session, y *delivery) error {
	for y.done < len(y.tuples) {
		tuples := y.tuples[y.done:min(len(y.tuples), y.done+d.batch)]
		message := d.compose(fmt.Sprintf("%s-%d", y.mark, y.done), tuples)
		err := s.client.SendWithSMTPClient(s.smtp, message)
		if err != nil && !message.IsDelivered() {
			if !isRefusal(err) {
				return err
			}
			for _, t := range tuples {
				y.refused = append(y.refused, t.Refusal(fmt.Sprintf("%s refused the message: %v", d.place, err)))
			}
		}
		y.advance(len(tuples))
	}
	return nil
}

// isRefusal reports whether waiting would not help. A mailbox that has gone must not stop the topology.
func isRefusal(err error) bool {
	var failure *gomail.SendError
	return errors.As(err, &failure) && failure.ErrorCode()/100 == 5 && failure.Reason != gomail.ErrSMTPMailFrom && failure.Reason != gomail.ErrConnCheck
}

// advance notes the progress, to spare the recipients repeats after a crash. That need not be durable, or even succeed.
// It stops at the first refusal, which the next run would have to meet again to make its dead letter.
func (y *delivery) advance(tuples int) {
	if y.done += tuples; y.refused != nil {
		return
	}
	if file, err := os.OpenFile(y.progress, os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_, _ = fmt.Fprintf(file, "%s %020d\n", y.mark, y.done)
		_ = file.Close()
	}
}

func (y *delivery) loadProgress() {
	noted, _ := os.ReadFile(y.progress) // Without it, all is sent again.
	mark, done := "", 0
	if _, err := fmt.Sscanf(string(noted), "%s %d\n", &mark, &done); err == nil && mark == y.mark {
		y.done = done
	}
}
