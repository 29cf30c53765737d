package redis

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	goredis "github.com/redis/go-redis/v9"

	"github.com/topohost/topohost/adapters/internal/lookup"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
)

// A question is a command that changes nothing, and what to make of its reply.
type question interface {
	command(key, member []byte) []any
	// answer gets nil if Redis has nothing.
	answer(reply any) lookup.Answer
}

// An asker is the lookup.Source of one task. Its keys are the length of a key of Redis, that key, and the member.
type asker struct {
	*address
	question
	client *client
}

// askingBolt closes the connection with its task.
type askingBolt struct {
	component.Bolt
	client *client
}

func (b askingBolt) Close() error { return b.client.Close() }

func (a *address) openAsker(ctx context.Context, task component.Task, options *lookup.Options, q question) (component.Bolt, error) {
	c, err := a.connect(ctx, 1)
	if err != nil {
		return nil, err
	}
	// A key with its fields left in braces still shows whether the user may ask.
	key, fixed := a.fixedKey()
	if !fixed {
		key = a.keyText.Text
	}
	switch err := c.Do(ctx, q.command([]byte(key), nil)...).Err(); {
	case isReply(err, "WRONGTYPE") && fixed:
		return nil, errors.Join(c.explain(wrongType(key, a.kind.Text)), c.Close())
	case isReply(err, "NOPERM") && (fixed || !isAboutKey(err)):
		return nil, errors.Join(c.explain(err), c.Close())
	}
	bolt, err := options.Open(task, &asker{a, q, c})
	return askingBolt{bolt, c}, err
}

const lengthBytes = 4

func (a *asker) Key(buffer []byte, in *tuple.Batch, row int) (key []byte, err error) {
	if key, err = a.appendKey(binary.BigEndian.AppendUint32(buffer[:0], 0), in, row); err != nil {
		return key, err
	}
	if binary.BigEndian.PutUint32(key, uint32(len(key)-lengthBytes)); a.memberText == nil {
		return key, nil
	}
	return a.appendMember(key, in, row)
}

func split(both []byte) (key, member []byte) {
	end := lengthBytes + binary.BigEndian.Uint32(both)
	return both[lengthBytes:end], both[end:]
}

func (a *asker) Read(ctx context.Context, keys [][]byte) ([]lookup.Answer, error) {
	commands, answers := make([][]any, len(keys)), make([]lookup.Answer, len(keys))
	for i, both := range keys {
		commands[i] = a.command(split(both))
	}
	for i, reply := range a.client.send(ctx, commands) {
		key, _ := split(keys[i])
		switch err := reply.Err(); {
		case isReply(err, "WRONGTYPE"):
			answers[i].Err = wrongType(key, a.kind.Text)
		case isAboutKey(err):
			answers[i].Err = forbidden(key)
		case err != nil && !errors.Is(err, goredis.Nil):
			return nil, a.client.unavailable(ctx, err)
		default:
			if answers[i] = a.answer(reply.Val()); answers[i].Err != nil {
				answers[i].Err = fmt.Errorf("the key %.200q: %w", key, answers[i].Err)
			}
		}
	}
	return answers, nil
}

func (a *asker) Missing(both []byte) error {
	key, member := split(both)
	if a.memberText != nil {
		return fmt.Errorf("the key %.200q has no member %.200q", key, member)
	}
	return fmt.Errorf("nothing was found under the key %.200q", key)
}
