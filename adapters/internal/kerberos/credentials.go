package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

const maxFileSize = 4 << 20

func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// Opening a pipe could wait for ever. The null device is the usual way to name no file.
	if !info.Mode().IsRegular() && path != os.DevNull {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(content) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxFileSize>>20)
	}
	return slices.Clip(content), err
}

// splitName takes apart a name such as FILE:/tmp/krb5cc_1000. A bare path is a file.
func splitName(name string) (kind, rest string) {
	if kind, rest, found := strings.Cut(name, ":"); found && !strings.Contains(kind, "/") {
		return kind, rest
	}
	return "FILE", name
}

// parses hides the library's errors, which quote the file and so its keys, and its panics on a file cut short.
func parses(unmarshal func([]byte) error, content []byte) (ok bool) {
	defer func() { ok = recover() == nil && ok }()
	return unmarshal(content) == nil
}

// readKeytab returns the first principal that wanted admits, and its newest keys.
func readKeytab(name string, wanted principal) (user principal, keys *keytab.Keytab, err error) {
	kind, path := splitName(name)
	if kind != "FILE" && kind != "WRFILE" {
		return user, nil, fmt.Errorf("a Kerberos keytab of type %s: is not supported; name a file", kind)
	}
	content, err := readFile(path)
	if err != nil {
		return user, nil, fmt.Errorf("cannot read the Kerberos keytab: %w", err)
	}
	all := keytab.New()
	if !parses(all.Unmarshal, content) || len(all.Entries) == 0 {
		return user, nil, fmt.Errorf("%s is not a Kerberos keytab, or is empty or damaged", path)
	}
	keys = keytab.New()
	var others []string
	for _, entry := range all.Entries {
		owner := principal{strings.Join(entry.Principal.Components, "/"), entry.Principal.Realm}
		switch {
		case !wanted.admits(owner):
			others = append(others, owner.String())
		case len(keys.Entries) == 0 || entry.KVNO > keys.Entries[0].KVNO:
			user, wanted, keys.Entries = owner, owner, append(keys.Entries[:0], entry)
		case entry.KVNO == keys.Entries[0].KVNO:
			keys.Entries = append(keys.Entries, entry)
		}
	}
	if len(keys.Entries) == 0 {
		slices.Sort(others)
		return user, nil, fmt.Errorf("the keytab %s has no key for %s; it has %s", path, wanted, strings.Join(slices.Compact(others), ", "))
	}
	return user, keys, nil
}

// readCache returns the owner of a cache, whom wanted must admit, and the ticket-granting ticket, which may have expired.
func readCache(name string, wanted principal) (principal, *ticket, error) {
	kind, path := splitName(name)
	switch {
	case kind == "FILE":
		return readCacheFile(path, wanted)
	case kind == "DIR" && strings.HasPrefix(path, ":"):
		return readCacheFile(path[1:], wanted)
	case kind == "DIR":
		return readCollection(path, wanted)
	}
	return principal{}, nil, fmt.Errorf("the Kerberos ticket cache %s is of a type that only MIT's library can read; "+
		"set KRB5CCNAME=FILE:/some/path and run kinit again, or name a keytab in KRB5_CLIENT_KTNAME", name)
}

// readCollection reads a folder's primary cache, or else the one of the wanted principal.
func readCollection(folder string, wanted principal) (principal, *ticket, error) {
	primary, _ := readFile(filepath.Join(folder, "primary"))
	user, granting, err := readCacheFile(filepath.Join(folder, cmp.Or(strings.TrimSpace(string(primary)), "tkt")), wanted)
	if err != nil && wanted.name != "" {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if user, granting, err := readCacheFile(filepath.Join(folder, entry.Name()), wanted); err == nil {
				return user, granting, nil
			}
		}
	}
	return user, granting, err
}

func readCacheFile(path string, wanted principal) (user principal, granting *ticket, err error) {
	content, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return user, nil, fmt.Errorf("there are no Kerberos credentials: no ticket is in %s; run kinit, or name a keytab in KRB5_CLIENT_KTNAME", path)
	} else if err != nil {
		return user, nil, fmt.Errorf("cannot read the Kerberos ticket cache: %w", err)
	}
	var cache credentials.CCache
	damaged := fmt.Errorf("%s is not a Kerberos ticket cache, or is damaged; run kinit", path)
	if !parses(cache.Unmarshal, content) {
		return user, nil, damaged
	}
	user = principal{cache.GetClientPrincipalName().PrincipalNameString(), cache.GetClientRealm()}
	if !wanted.admits(user) {
		return user, nil, fmt.Errorf("the Kerberos ticket cache %s belongs to %s, not to %s; run kinit %[3]s", path, user, wanted)
	}
	entry, found := cache.GetEntry(grantingService(user.realm))
	if !found {
		return user, nil, fmt.Errorf("the Kerberos ticket cache %s has no ticket-granting ticket; run kinit", path)
	}
	granting = &ticket{key: entry.Key, start: entry.AuthTime, end: entry.EndTime, renewUntil: entry.RenewTill}
	if entry.StartTime.After(granting.start) {
		granting.start = entry.StartTime
	}
	if !parses(granting.Unmarshal, entry.Ticket) {
		return user, nil, damaged
	}
	return user, granting, nil
}
