// Package kerberos gets tickets for services, from the keytab or ticket cache that the environment names.
//
// A process has one identity. It outlives its first ticket by logging in again from the keytab, by renewing,
// or by reading a cache that kinit has refreshed. Nothing is written to disk, and no error holds a key or a ticket.
package kerberos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/credentials"
)

// A Login is an identity and its tickets. It is safe for concurrent use, and reads no file until it needs a ticket.
type Login struct {
	getenv func(string) string

	mu       sync.Mutex
	settings *settings
	user     principal // Fixed by the first ticket, so that a run never changes hands.
	granting *ticket
	renewal  *time.Timer
	tickets  map[string]*ticket
	failures map[string]failure
}

// A failure is remembered for a moment, so that callers who queued behind a silent KDC do not each wait for it.
type failure struct {
	err error
	at  time.Time
}

// Default is the login of this process.
var Default = newLogin(os.Getenv)

func newLogin(getenv func(string) string) *Login {
	return &Login{getenv: getenv, tickets: map[string]*ticket{}, failures: map[string]failure{}}
}

// Client returns a client that holds a current ticket for a service, such as nn/host or nn/host@REALM.
// Get another for each connection: it is not kept up to date.
func (l *Login) Client(ctx context.Context, service string) (*client.Client, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if held := l.tickets[service]; !held.fresh() {
		// A ticket that is only growing old still serves while the KDC is away.
		if err := l.refresh(ctx, service); err != nil && !held.valid() {
			return nil, err
		}
	}
	return l.settings.clientWith(l.user, l.granting, l.tickets[service])
}

// Forget drops the tickets for services. Call it when one is turned down, as it is once a service has a new key.
func (l *Login) Forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.tickets)
}

func (l *Login) refresh(ctx context.Context, service string) error {
	pause := time.Second
	if l.tickets[service].valid() {
		pause = time.Minute // There is no hurry, and each try may hold up the caller.
	}
	if last := l.failures[service]; time.Since(last.at) < pause {
		return last.err
	}
	err := l.logIn(ctx)
	if err == nil {
		var got *ticket
		if got, err = l.settings.serviceTicket(ctx, l.user, l.granting, service); err == nil {
			l.tickets[service] = got
			return nil
		}
		if errors.Is(err, errStale) {
			l.granting.end = time.Now()
		}
	}
	if ctx.Err() == nil {
		l.failures[service] = failure{err, time.Now()}
	}
	return err
}

// logIn makes sure of a valid ticket-granting ticket.
func (l *Login) logIn(ctx context.Context) (err error) {
	if l.granting.fresh() {
		return nil
	}
	settings, err := loadSettings(l.getenv)
	if err == nil {
		l.settings = settings
		if path := settings.keytab(); path != "" {
			err = l.fromKeytab(ctx, path)
		} else {
			err = l.fromCache(ctx)
		}
	}
	if l.granting.valid() && !errors.Is(err, ErrNoKDC) {
		return nil
	}
	return err
}

// wanted returns the principal to log in as, which is zero if any will do.
func (l *Login) wanted() principal {
	if l.user.name != "" {
		return l.user
	}
	return parsePrincipal(l.getenv("KRB5PRINCIPAL"))
}

func (l *Login) fromKeytab(ctx context.Context, name string) error {
	user, keys, err := readKeytab(name, l.wanted())
	if err != nil {
		return err
	}
	got, err := l.settings.logIn(ctx, user, keys)
	if err != nil {
		return fmt.Errorf("cannot log in to Kerberos as %s with the keytab %s: %w", user, name, err)
	}
	l.user, l.granting = user, got
	return nil
}

func (l *Login) fromCache(ctx context.Context) error {
	defer l.scheduleRenewal()
	name := l.settings.cache()
	user, cached, err := readCache(name, l.wanted())
	if err == nil && cached.valid() && (l.granting == nil || cached.end.After(l.granting.end)) {
		l.user, l.granting = user, cached
	}
	if !l.granting.valid() {
		if err != nil {
			return err
		}
		return fmt.Errorf("the Kerberos ticket of %s in %s expired at %s; run kinit, or name a keytab in KRB5_CLIENT_KTNAME",
			user, name, cached.end.UTC().Format(time.RFC3339))
	}
	if l.granting.fresh() || !l.granting.renewable() {
		return nil
	}
	renewed, err := l.settings.renew(ctx, l.user, l.granting)
	if err != nil {
		return fmt.Errorf("cannot renew the Kerberos ticket of %s: %w", l.user, err)
	}
	l.granting = renewed
	return nil
}

// scheduleRenewal is needed because an expired ticket cannot be renewed, and the next connection may be days away.
func (l *Login) scheduleRenewal() {
	if l.renewal != nil {
		l.renewal.Stop()
	}
	if !l.granting.valid() || !l.granting.renewable() {
		return
	}
	retry := min(max(time.Until(l.granting.end)/4, 200*time.Millisecond), time.Minute)
	l.renewal = time.AfterFunc(max(time.Until(l.granting.halfway()), retry), func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		_ = l.fromCache(context.Background()) // It is tried again, and whoever next needs a ticket is told.
	})
}

// clientWith wraps tickets in a client. One made from a cache starts no goroutine, so it needs no closing.
func (s *settings) clientWith(user principal, granting, service *ticket) (*client.Client, error) {
	var cache credentials.CCache
	cache.DefaultPrincipal.Realm, cache.DefaultPrincipal.PrincipalName = user.realm, user.parts()
	for _, t := range []*ticket{granting, service} {
		encoded, err := t.Marshal()
		if err != nil {
			return nil, err
		}
		// With no start time, the ticket is used even if the KDC's clock is a little ahead.
		entry := &credentials.Credential{Ticket: encoded, Key: t.key, AuthTime: t.start, EndTime: t.end}
		entry.Server.Realm, entry.Server.PrincipalName = t.Realm, t.SName
		cache.Credentials = append(cache.Credentials, entry)
	}
	return client.NewFromCCache(&cache, s.library())
}
