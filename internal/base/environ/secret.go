package environ

import "regexp"

var secretName = regexp.MustCompile(`(?i)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|COOKIE|APIKEY)S?(_|[0-9]*$)|(^|_)(KEYS?|JWT|PASS|PWD|PAT|AUTH|CREDS)(_|$)|^(KRB5CCNAME|X509_USER_PROXY)$`)

// IsSecret reports whether a variable is named like a password, a token or a key.
func IsSecret(name string) bool { return secretName.MatchString(name) }
