package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
)

// settings are what the environment and krb5.conf say.
type settings struct {
	profile
	files  string
	getenv func(string) string
}

func loadSettings(getenv func(string) string) (*settings, error) {
	s := &settings{profile{}, cmp.Or(getenv("KRB5_CONFIG"), "/etc/krb5.conf"), getenv}
	found := false
	for _, path := range filepath.SplitList(s.files) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		found = true
		if err := s.read(path, 0); err != nil {
			return nil, fmt.Errorf("cannot read the Kerberos configuration: %w", err)
		}
	}
	if !found && getenv("KRB5_CONFIG") != "" {
		return nil, fmt.Errorf("KRB5_CONFIG names %s, which does not exist", s.files)
	}
	return s, nil
}

func (s *settings) option(name string) string { return s.first("libdefaults", name) }

// keytab returns the name of the keytab to log in with, or "" to use the ticket cache.
func (s *settings) keytab() string {
	if name := cmp.Or(s.getenv("KRB5_CLIENT_KTNAME"), s.getenv("KRB5KEYTAB")); name != "" {
		return name
	}
	name := s.expand(s.option("default_client_keytab_name"))
	_, path := splitName(name)
	if _, err := os.Stat(path); err != nil || s.getenv("KRB5CCNAME") != "" {
		return ""
	}
	return name
}

func (s *settings) cache() string {
	return s.expand(cmp.Or(s.getenv("KRB5CCNAME"), s.option("default_ccache_name"), "/tmp/krb5cc_%{uid}"))
}

func (s *settings) expand(name string) string {
	username := s.getenv("USER")
	if me, err := user.Current(); err == nil {
		username = me.Username
	}
	uid := strconv.Itoa(os.Getuid())
	return strings.NewReplacer("%{uid}", uid, "%{USERID}", uid, "%{euid}", strconv.Itoa(os.Geteuid()),
		"%{username}", username, "%{TEMP}", cmp.Or(s.getenv("TMPDIR"), "/tmp")).Replace(name)
}

// realmOf returns the realm that [domain_realm] gives a service's host, or "".
func (s *settings) realmOf(service string) string {
	_, host, _ := strings.Cut(service, "/")
	for ; host != ""; _, host, _ = strings.Cut(host, ".") {
		_, domain, _ := strings.Cut(host, ".")
		if realm := cmp.Or(s.first("domain_realm", host), s.first("domain_realm", "."+domain)); realm != "" {
			return realm
		}
	}
	return ""
}

// listedKDCs returns the addresses that [realms] gives. Proxies over HTTPS are left out.
func (s *settings) listedKDCs(realm string) (addresses []string) {
	for _, value := range s.profile["realms "+realm+" kdc"] {
		words := strings.Fields(value)
		if len(words) == 0 || strings.Contains(value, "://") {
			continue
		}
		address := strings.TrimPrefix(strings.TrimPrefix(words[0], "tcp/"), "udp/")
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(strings.Trim(address, "[]"), "88")
		}
		addresses = append(addresses, address)
	}
	return addresses
}

func (s *settings) usesDNS() bool {
	value := strings.ToLower(cmp.Or(s.option("dns_lookup_kdc"), s.option("dns_fallback")))
	return !slices.Contains([]string{"false", "no", "n", "off", "0", "nil"}, value)
}

var cipherFamilies = map[string][]int32{
	"aes": {etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96, etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128},
	"rc4": {etypeID.RC4_HMAC},
}

// ciphers returns those of the encryption types in an option that gokrb5 has.
func (s *settings) ciphers(option string) (ids []int32) {
	list := strings.ToLower(cmp.Or(s.option(option), s.option("permitted_enctypes"), "default"))
	for _, word := range strings.Fields(strings.NewReplacer(",", " ", "default", "aes rc4").Replace(list)) {
		name := strings.TrimLeft(word, "+-")
		named := cipherFamilies[name]
		if id := etypeID.EtypeSupported(name); id != 0 {
			named = []int32{id}
		}
		ids = slices.DeleteFunc(ids, func(id int32) bool { return slices.Contains(named, id) })
		if word[0] != '-' {
			ids = append(ids, named...)
		}
	}
	return ids
}

// library returns the settings in gokrb5's form. Each client needs its own, because it shuffles the KDCs in place.
func (s *settings) library() *config.Config {
	c := config.New()
	c.LibDefaults.DefaultRealm = s.option("default_realm")
	c.LibDefaults.DNSLookupKDC = s.usesDNS()
	c.LibDefaults.DefaultTktEnctypeIDs = s.ciphers("default_tkt_enctypes")
	c.LibDefaults.DefaultTGSEnctypeIDs = s.ciphers("default_tgs_enctypes")
	if seconds, err := strconv.Atoi(s.option("clockskew")); err == nil {
		c.LibDefaults.Clockskew = time.Duration(seconds) * time.Second
	}
	for key, values := range s.profile {
		switch path := strings.Split(key, " "); {
		case len(path) == 2 && path[0] == "domain_realm":
			c.DomainRealm[path[1]] = values[0]
		case len(path) == 3 && path[0] == "realms" && path[2] == "kdc":
			c.Realms = append(c.Realms, config.Realm{Realm: path[1], KDC: s.listedKDCs(path[1])})
		}
	}
	return c
}
