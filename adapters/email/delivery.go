package email

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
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
	progress posted.Progress
}

func (d *definition) Deliver(ctx context.Context, mark, data []byte) error {
	if !strings.HasPrefix(string(mark), markPrefix) {
		return posted.ErrForeignMark
	} else if d.underWay == nil || d.underWay.mark != string(mark) {
		progress := posted.Progress{Folder: d.folder, Delivery: string(mark)}
		d.underWay = &delivery{mark: string(mark), tuples: posted.Parse(data), done: progress.Done(), progress: progress}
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
		if y.done += len(tuples); y.refused == nil {
			y.progress.Note(y.done)
		}
	}
	return nil
}

// isRefusal reports whether waiting would not help. A mailbox that has gone must not stop the topology.
func isRefusal(err error) bool {
	var failure *gomail.SendError
	return errors.As(err, &failure) && failure.ErrorCode()/100 == 5 && failure.Reason != gomail.ErrSMTPMailFrom && failure.Reason != gomail.ErrConnCheck
}
