package kerberos

import (
	"errors"
	"fmt"
	"strings"
)

var (
	// ErrUnknownService is wrapped when the KDC has no principal of the service's name.
	ErrUnknownService = errors.New("the KDC does not know that service")

	errStale    = errors.New("the KDC no longer accepts the login; run kinit, and check this machine's clock")
	errSkew     = errors.New("this machine's clock and the KDC's are too far apart (clock skew); set them right")
	errWrongKey = errors.New("the KDC has another key for that principal; the keytab is out of date")
)

// causes are found by their text, because gokrb5 flattens what the KDC said.
var causes = []struct {
	mark string
	err  error
}{
	{"KRB_AP_ERR_SKEW", errSkew},
	{"clock skew", errSkew},
	{"KRB_AP_ERR_TKT_NYV", errSkew},
	{"KDC_ERR_NEVER_VALID", errSkew},
	{"KRB_AP_ERR_TKT_EXPIRED", errStale},
	{"KDC_ERR_TGT_REVOKED", errStale},
	{"KRB_AP_ERR_BAD_INTEGRITY", errStale},
	{"KDC_ERR_S_PRINCIPAL_UNKNOWN", ErrUnknownService},
	{"KDC_ERR_C_PRINCIPAL_UNKNOWN", errors.New("the KDC does not know that principal")},
	{"KDC_ERR_CLIENT_REVOKED", errors.New("the account is locked or disabled")},
	{"KDC_ERR_NAME_EXP", errors.New("the account has expired")},
	{"KDC_ERR_KEY_EXPIRED", errors.New("the account's password has expired")},
	{"KDC_ERR_ETYPE_NOSUPP", errors.New("the KDC accepts none of the encryption types on offer")},
	{"KDC_ERR_PREAUTH_FAILED", errWrongKey},
	{"error decrypting EncPart of AS_REP", errWrongKey},
	{"matching key not found", errWrongKey},
}

func explain(err error) error {
	for _, cause := range causes {
		if strings.Contains(err.Error(), cause.mark) {
			return cause.err
		}
	}
	if _, said, found := strings.Cut(err.Error(), "KRB Error: "); found {
		return fmt.Errorf("the KDC refuses: %s", said)
	}
	// The library's other errors can quote what was decrypted.
	return errors.New("the KDC's answer cannot be understood")
}
