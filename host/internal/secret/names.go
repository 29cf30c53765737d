package secret

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A suspicion is what a name says of its value.
type suspicion int

const (
	innocent suspicion = iota
	doubtful           // "stripe_key" names a secret and "sort_key" a field, so the value must tell.
	certain
)

var (
	wordPattern = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

	// secretEndings end any word of a name, as in PGPASSWORD and apikey.
	secretEndings = strings.Fields("password passwords passwd passphrase secret secrets credential credentials " +
		"apikey apikeys accesskey accountkey encryptionkey licensekey masterkey privatekey secretkey signingkey")
	// secretWords have other meanings, as in pass_mark and auth_log, so they are certain only at a name's end.
	secretWords = strings.Fields("token pass pw pwd auth authorization cookie webhook")
	// doubtfulWords, at the end of a name, more often mean a field, a count or a significance.
	doubtfulWords = strings.Fields("key keys tokens sig signature")
	// aboutSecrets, at the end of a name, say that its value only describes a secret.
	aboutSecrets = strings.Fields("column count dir enabled endpoint env field fields file format host length limit mechanism method mode ms name " +
		"path pattern port rate seconds secs separator size sock threshold timeout ttl type uri url user username")

	// ordinaryPattern is a switch, or stands for a value that comes later: $NAME in a shell, {field} in a template.
	ordinaryPattern = regexp.MustCompile(`^(?:(?i:true|false|none|null|basic|bearer|kerberos|simple|enabled|disabled|required)|\$[A-Z_]+|\$?\{\w+\})$`)
)

func wordsOf(name string) []string {
	words := wordPattern.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

func suspect(name string) suspicion {
	words := wordsOf(name)
	if len(words) == 0 || describes(name) {
		return innocent
	}
	last, joined := words[len(words)-1], strings.Join(words, "")
	hasEnding := func(word string) bool {
		return slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	}
	isSecretWord := func(word string) bool { return slices.Contains(secretWords, word) || strings.HasSuffix(word, "token") }
	switch {
	case isSecretWord(last) || hasEnding(joined) || slices.ContainsFunc(words, hasEnding) || strings.HasSuffix(joined, "webhookurl"):
		return certain
	case slices.Contains(doubtfulWords, last) || slices.ContainsFunc(words, isSecretWord):
		return doubtful
	}
	return innocent
}

func describes(name string) bool {
	words := wordsOf(name)
	if len(words) < 2 {
		return len(words) == 1 && slices.Contains(aboutSecrets, words[0])
	}
	last := words[len(words)-1]
	// Whoever knows a webhook's address can use it.
	return slices.Contains(aboutSecrets, last) && words[len(words)-2]+last != "webhookurl" || words[0] == "max" || words[0] == "min"
}

// confirmedBy reports whether value is a secret.
func (s suspicion) confirmedBy(value string) bool {
	const shortestKey = 12
	own := value[len(publicStartPattern.FindString(value)):]
	looksRandom := len(own) >= shortestKey && strings.ContainsAny(own, "0123456789") && !strings.ContainsAny(own, " ([{*")
	return (s == certain || s == doubtful && looksRandom) && value != "" && !ordinaryPattern.MatchString(value) && !isPath(value)
}

// isPath tells the place of a secret, or $PWD, from the secret itself.
func isPath(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Stat(value)
	return err == nil
}
