package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jcmturner/goidentity/v6"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/service"
	"github.com/jcmturner/gokrb5/v8/spnego"

	"github.com/topohost/topohost/cmd/internal/services"
)

var secured struct {
	sync.Mutex
	cluster *services.Cluster
}

// securedCluster is like sharedCluster, with a KDC and servers that demand Kerberos.
func securedCluster(t *testing.T, servers ...services.Server) *services.Cluster {
	t.Helper()
	needPrograms(t, services.KerberosPrograms...)
	secured.Lock()
	defer secured.Unlock()
	if secured.cluster == nil {
		folder, _, _ := strings.Cut(os.Getenv("PATH"), ":")
		c := newCluster(t, filepath.Join(folder, "secured"))
		c.Secure()
		c.Settings["hadoop.rpc.protection"] = "privacy"
		must(t, c.Start(context.Background(), services.KDC))
		for _, user := range []string{"ada", "reader", "stranger", "rekeyed", "grace@" + services.OfficeRealm} {
			must(t, c.AddPrincipal(user))
		}
		must(t, errors.Join(
			c.AddPrincipal("brief", "-maxlife", "8 seconds", "-maxrenewlife", "1 hour"),
			c.AddPrincipal("briefer", "-maxlife", "3 seconds"),
			c.AddPrincipal("locked", "-allow_tix"),
			c.Kadmin(services.Realm, "cpw", "-randkey", "rekeyed")))
		secured.cluster = c
	}
	must(t, secured.cluster.Start(context.Background(), servers...))
	return secured.cluster
}

// kerberosEnvironment hides the machine's own realms and tickets. The cache is the file "ticket" where a command runs.
func kerberosEnvironment(c *services.Cluster) []string {
	return []string{
		"KRB5_CONFIG=" + c.KerberosConfig(), "KRB5CCNAME=FILE:ticket", "KRB5_CLIENT_KTNAME=", "KRB5KEYTAB=", "KRB5PRINCIPAL=",
		"KEYTABS=" + filepath.Dir(c.Keytab("ada")),
	}
}

// securedGateway returns a server, not yet started, that admits to a stand-in those who have a ticket from the real KDC.
func securedGateway(t *testing.T, c *services.Cluster, gateway *standIn) *httptest.Server {
	keys, err := keytab.Load(c.Keytab("HTTP/localhost"))
	must(t, err)
	server := httptest.NewUnstartedServer(spnego.SPNEGOKRB5Authenticate(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		gateway.serve(w, r, goidentity.FromHTTPRequestContext(r).UserName())
	}), keys, service.DecodePAC(false)))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	return server
}

func storeURL(server *httptest.Server) string {
	if server.URL == "" {
		server.Start()
	}
	return "hbase+" + strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
}

// startWithTLS returns the path of the server's certificate, which is for localhost.
func startWithTLS(t *testing.T, server *httptest.Server) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	server.StartTLS()
	path := filepath.Join(t.TempDir(), "authority.pem")
	writeFile(t, path, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	return path
}

// fruitGateway has the table "fruit" with one row, and the disabled table "off".
func fruitGateway() *standIn {
	gateway := newStandIn()
	gateway.tables["fruit"] = &standInTable{families: []string{"F"}, rows: map[string]map[string]wireCell{
		"fig": {"F:colour": {[]byte("F:colour"), new(int64), []byte("purple")}},
	}}
	gateway.tables["off"] = &standInTable{families: []string{"F"}, disabled: true}
	return gateway
}

func TestKerberosCredentials(t *testing.T) {
	c := securedCluster(t)
	runScripts(t, "testdata/kerberos", "json", append(kerberosEnvironment(c),
		"STORE="+storeURL(securedGateway(t, c, fruitGateway())), "NO_KDC="+c.Address("nothing"))...)
}

func TestGatewayTables(t *testing.T) {
	c := securedCluster(t)
	runTableScripts(t, storeURL(securedGateway(t, c, newStandIn())), append(kerberosEnvironment(c), "KRB5_CLIENT_KTNAME="+c.Keytab("ada"))...)
}

func TestGateway(t *testing.T) {
	c, gateway, readOnly := securedCluster(t), fruitGateway(), fruitGateway()
	readOnly.readOnly = true
	encrypted := securedGateway(t, c, gateway)
	authority := startWithTLS(t, encrypted)
	open := httptest.NewServer(http.StripPrefix("/behind/proxy", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { readOnly.serve(w, r, "") })))
	t.Cleanup(open.Close)
	t.Cleanup(func() {
		if len(gateway.scanners) > 0 {
			t.Errorf("%d scanners were left open", len(gateway.scanners))
		}
	})
	plain := storeURL(securedGateway(t, c, gateway))
	runScripts(t, "testdata/gateway", "msgpack", append(kerberosEnvironment(c), "KRB5_CLIENT_KTNAME="+c.Keytab("ada"),
		"STORE="+plain, "PORT="+plain[strings.LastIndex(plain, ":")+1:], "OPEN_STORE="+storeURL(open),
		"TLS_PORT="+encrypted.URL[strings.LastIndex(encrypted.URL, ":")+1:], "AUTHORITY="+authority, "NO_PORT="+c.Port("nothing"))...)
}

func TestGatewayIsWaitedForWhileTheKDCIsDown(t *testing.T) {
	c := securedCluster(t)
	store := storeURL(securedGateway(t, c, fruitGateway()))
	p := tableProject(t, store)
	p.env = append(append(p.env, kerberosEnvironment(c)...), "KRB5_CLIENT_KTNAME="+c.Keytab("briefer"))
	run := p.watch("topology.json")
	run.await("a first row", func() bool { return len(p.scan("fruit", "--store", store)) == 2 })

	c.Kill(services.KDC)
	var added int
	run.await("the ticket to expire", func() bool {
		added++
		p.write(fmt.Sprint(added, ".txt"), fmt.Sprintln(added))
		time.Sleep(200 * time.Millisecond)
		return strings.Contains(run.log(), "no KDC answers for the realm CLUSTER.TEST")
	})
	securedCluster(t, services.KDC)
	run.await("all rows", func() bool { return len(p.scan("fruit", "--store", store)) == 2+added })
	run.ends(0, os.Interrupt)
}

// tableProject writes the lines of its text files to the table "fruit".
func tableProject(t *testing.T, store string) project {
	p := newProject(t, "json")
	p.write("in.txt", "plum\n")
	p.write("topology.json", `{"name": "secured", "spouts": {"in": {"use": "files", "with": {"path": "*.txt"}}},
		"bolts": {"save": {"use": "table", "inputs": ["in"], "with": {"store": "`+store+`", "table": "fruit", "row": "{line}", "columns": {"F": ["line"]}}}}}`)
	return p
}

func TestNativeClientNamesTheGatewayOfASecuredHBase(t *testing.T) {
	c := securedCluster(t, services.SecuredHBase)
	defer c.Kill(services.SecuredHBase)
	p := tableProject(t, c.HBase())
	for _, args := range [][]string{{"run", "topology.json"}, {"scan", "t", "--store", c.HBase()}} {
		ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
		cmd := exec.CommandContext(ctx, "topohost", args...)
		cmd.Dir, cmd.Env = p.dir, p.env
		said, err := cmd.CombinedOutput()
		cancel()
		if exitStatus(err) != 1 || !strings.Contains(string(said), "secured with Kerberos") || !strings.Contains(string(said), "hbase+http") {
			t.Errorf("%s: %v\n%s", args, err, said)
		}
	}
}
