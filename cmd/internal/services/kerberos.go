package services

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// The KDC serves two realms. Services are in Realm, which trusts the users of OfficeRealm.
const (
	Realm       = "CLUSTER.TEST"
	OfficeRealm = "OFFICE.TEST"
)

// KerberosPrograms are those that a secured cluster needs, from Debian's krb5-kdc, krb5-admin-server and krb5-user.
var KerberosPrograms = []string{"krb5kdc", "kdb5_util", "kadmin.local", "kinit", "klist", "ktutil"}

// KerberosConfig returns the path of the cluster's krb5.conf.
func (c *Cluster) KerberosConfig() string { return c.Path("kdc", "krb5.conf") }

// Keytab returns the path of the keytab that AddPrincipal made.
func (c *Cluster) Keytab(principal string) string {
	return c.Path("kdc", strings.ReplaceAll(principal, "/", "_")+".keytab")
}

// Kerberos returns a command that runs one of MIT's programs, and knows of no KDC but the cluster's.
func (c *Cluster) Kerberos(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+c.KerberosConfig(), "KRB5_KDC_PROFILE="+c.KerberosConfig(), "KRB5CCNAME="+c.Path("kdc", "cache"))
	return cmd
}

// Kadmin runs one of kadmin's commands on a realm.
func (c *Cluster) Kadmin(realm string, args ...string) error {
	return run(c.Kerberos("kadmin.local", append([]string{"-r", realm, "-p", "admin"}, args...)...))
}

// AddPrincipal makes a principal, with options of kadmin's addprinc, and its Keytab. Its realm is Realm unless it names one.
func (c *Cluster) AddPrincipal(principal string, options ...string) error {
	_, realm, named := strings.Cut(principal, "@")
	if !named {
		realm = Realm
	}
	if err := c.Kadmin(realm, append(append([]string{"addprinc", "-randkey"}, options...), principal)...); err != nil {
		return err
	}
	return c.Kadmin(realm, "ktadd", "-k", c.Keytab(principal), principal)
}

// KDC is MIT's. Its databases and the servers' principals are made the first time, so start it before them.
var KDC = Server{
	Name: "kdc",
	Command: func(c *Cluster) (*exec.Cmd, error) {
		if _, err := os.Stat(c.KerberosConfig()); err != nil {
			if err := c.createRealms(); err != nil {
				return nil, err
			}
		}
		return c.Kerberos("krb5kdc", "-n", "-r", Realm, "-r", OfficeRealm, "-P", c.Path("kdc", "pid")), nil
	},
	Answers: Listens("kdc"),
}

const (
	kerberosDefaults = `[libdefaults]
  default_realm = ` + Realm + `
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  rdns = false
  udp_preference_limit = 1
[logging]
  kdc = STDERR
[realms]
`
	kerberosRealm = `  %[1]s = {
    kdc = %[2]s
    kdc_listen = %[2]s
    kdc_tcp_listen = %[2]s
    database_name = %[3]s
    key_stash_file = %[3]s.stash
    max_renewable_life = 7d
    default_principal_flags = +preauth
  }
`
)

func (c *Cluster) createRealms() error {
	config := kerberosDefaults
	for _, realm := range []string{Realm, OfficeRealm} {
		config += fmt.Sprintf(kerberosRealm, realm, c.Address("kdc"), c.Path("kdc", realm))
	}
	err := errors.Join(os.MkdirAll(c.Path("kdc"), 0o700), os.WriteFile(c.KerberosConfig(), []byte(config), 0o666))
	for _, realm := range []string{Realm, OfficeRealm} {
		err = errors.Join(err,
			run(c.Kerberos("kdb5_util", "create", "-s", "-r", realm, "-P", "only for tests")),
			c.Kadmin(realm, "addprinc", "-pw", "only for tests", "krbtgt/"+Realm+"@"+OfficeRealm))
	}
	for _, service := range []string{"hdfs", "hbase", "HTTP"} {
		err = errors.Join(err, c.AddPrincipal(service+"/localhost"))
	}
	return err
}
