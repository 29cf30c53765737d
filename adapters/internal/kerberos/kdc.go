package kerberos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/krberror"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// ErrNoKDC is wrapped by the errors that may pass with no help from the user.
var ErrNoKDC = errors.New("no KDC answers")

const (
	kdcPatience = 6 * time.Second
	kdcStagger  = 500 * time.Millisecond

	// Values of udp_preference_limit.
	onlyTCP  = 1
	udpFirst = 32700
)

func (s *settings) logIn(ctx context.Context, user principal, keys *keytab.Keytab) (*ticket, error) {
	// The KDC picks from what is offered, whether or not the keytab has such a key.
	var offered []int32
	for _, id := range s.ciphers("default_tkt_enctypes") {
		if _, _, err := keys.GetEncryptionKey(user.parts(), user.realm, 0, id); err == nil {
			offered = append(offered, id)
		}
	}
	if len(offered) == 0 {
		return nil, fmt.Errorf("none of its keys has an encryption type that is supported and that %s permits", s.files)
	}
	return s.ask(ctx, user.realm, func(c *config.Config) (*ticket, error) {
		c.LibDefaults.DefaultTktEnctypeIDs = offered
		request, err := messages.NewASReqForTGT(user.realm, c, user.parts())
		if err != nil {
			return nil, err
		}
		// Active Directory does not answer the negotiation of FAST as gokrb5 demands.
		reply, err := client.NewWithKeytab(user.name, user.realm, keys, c, client.DisablePAFXFAST(true)).ASExchange(user.realm, request, 0)
		return issued(reply.KDCRepFields), err
	})
}

func (s *settings) renew(ctx context.Context, user principal, granting *ticket) (*ticket, error) {
	return s.exchange(ctx, user, granting, grantingService(user.realm), user.realm, true)
}

func (s *settings) serviceTicket(ctx context.Context, user principal, granting *ticket, name string) (got *ticket, err error) {
	service := parsePrincipal(name)
	service.realm = cmp.Or(service.realm, s.realmOf(service.name), user.realm)
	if service.realm != user.realm {
		if granting, err = s.exchange(ctx, user, granting, grantingService(service.realm), user.realm, false); err != nil {
			return nil, fmt.Errorf("%s cannot get a Kerberos ticket for the realm of %s, which must trust %s: %w", user, service, user.realm, err)
		}
	}
	if got, err = s.exchange(ctx, user, granting, service.parts(), service.realm, false); err != nil {
		return nil, fmt.Errorf("%s cannot get a Kerberos ticket for %s: %w", user, service, err)
	}
	return got, nil
}

func (s *settings) exchange(ctx context.Context, user principal, granting *ticket, service types.PrincipalName, realm string, renew bool) (*ticket, error) {
	return s.ask(ctx, realm, func(c *config.Config) (*ticket, error) {
		asker := client.NewWithKeytab(user.name, user.realm, keytab.New(), c)
		defer asker.Destroy() // A referral to another realm starts a goroutine.
		_, reply, err := asker.TGSREQGenerateAndExchange(service, realm, granting.Ticket, granting.key, renew)
		return issued(reply.KDCRepFields), err
	})
}

// ask puts a request to a realm's KDCs, each a moment after the one before, and returns the first answer.
// Left alone, gokrb5 waits ten seconds for each silent one, and cannot be interrupted.
func (s *settings) ask(ctx context.Context, realm string, request func(*config.Config) (*ticket, error)) (*ticket, error) {
	ctx, cancel := context.WithTimeout(ctx, kdcPatience)
	defer cancel()
	addresses, err := s.findKDCs(ctx, realm)
	if err != nil {
		return nil, err
	}
	routes := s.routes(realm, addresses)
	type answer struct {
		ticket *ticket
		err    error
	}
	answers := make(chan answer, len(routes))
	for asked, failed := 0, 0; failed < len(routes) && ctx.Err() == nil; {
		if asked < len(routes) {
			go func(route *config.Config) {
				got, err := request(route)
				answers <- answer{got, err}
			}(routes[asked])
			asked++
		}
		select {
		case a := <-answers:
			var cause krberror.Krberror
			if a.err == nil {
				return a.ticket, nil
			} else if !errors.As(a.err, &cause) || cause.RootCause != krberror.NetworkingError {
				return nil, explain(a.err)
			}
			failed++
		case <-time.After(kdcStagger):
		case <-ctx.Done():
		}
	}
	return nil, fmt.Errorf("%w for the realm %s at %s", ErrNoKDC, realm, strings.Join(addresses, ", "))
}

// routes returns settings that each reach one KDC: all of them over TCP, and then over UDP.
func (s *settings) routes(realm string, addresses []string) (routes []*config.Config) {
	for _, transport := range []int{onlyTCP, udpFirst} {
		for _, address := range addresses {
			c := s.library()
			c.LibDefaults.UDPPreferenceLimit = transport
			c.Realms = slices.DeleteFunc(c.Realms, func(r config.Realm) bool { return r.Realm == realm })
			c.Realms = append(c.Realms, config.Realm{Realm: realm, KDC: []string{address}})
			routes = append(routes, c)
		}
	}
	return routes
}

func (s *settings) findKDCs(ctx context.Context, realm string) ([]string, error) {
	addresses := s.listedKDCs(realm)
	if len(addresses) == 0 && s.usesDNS() {
		_, records, err := net.DefaultResolver.LookupSRV(ctx, "kerberos", "tcp", realm)
		if dns := new(net.DNSError); errors.As(err, &dns) && !dns.IsNotFound {
			return nil, fmt.Errorf("%w for the realm %s: %s lists none, and DNS fails: %w", ErrNoKDC, realm, s.files, err)
		}
		for _, record := range records {
			addresses = append(addresses, net.JoinHostPort(record.Target, strconv.Itoa(int(record.Port))))
		}
	}
	if len(addresses) == 0 {
		return nil, fmt.Errorf("%s lists no KDC for the realm %s; KRB5_CONFIG can name another file", s.files, realm)
	}
	return addresses, nil
}
