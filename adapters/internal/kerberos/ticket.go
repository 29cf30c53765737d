package kerberos

import (
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// A principal is a user or a service. Its realm is empty if none was given.
type principal struct{ name, realm string }

func parsePrincipal(text string) principal {
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		return principal{text[:at], text[at+1:]}
	}
	return principal{name: text}
}

func (p principal) String() string { return strings.TrimSuffix(p.name+"@"+p.realm, "@") }

func (p principal) parts() types.PrincipalName {
	return types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, p.name)
}

// admits reports whether other agrees with as much as p gives.
func (p principal) admits(other principal) bool {
	return (p.name == "" || p.name == other.name) && (p.realm == "" || p.realm == other.realm)
}

// grantingService returns the name under which a realm hands out tickets.
func grantingService(realm string) types.PrincipalName {
	return types.NewPrincipalName(nametype.KRB_NT_SRV_INST, "krbtgt/"+realm)
}

type ticket struct {
	messages.Ticket
	key                    types.EncryptionKey
	start, end, renewUntil time.Time
}

func issued(reply messages.KDCRepFields) *ticket {
	part := reply.DecryptedEncPart
	return &ticket{reply.Ticket, part.Key, time.Now(), part.EndTime, part.RenewTill}
}

func (t *ticket) halfway() time.Time { return t.start.Add(t.end.Sub(t.start) / 2) }
func (t *ticket) fresh() bool        { return t.valid() && time.Now().Before(t.halfway()) }
func (t *ticket) valid() bool        { return t != nil && time.Now().Before(t.end) }
func (t *ticket) renewable() bool    { return t.renewUntil.After(t.end) }
