package remote

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
)

const (
	defaultQuiet    = 3 * time.Second
	defaultPatience = 100 * time.Second
	maxFileBytes    = 4 << 20
)

// Options says how to reach a broker.
type Options struct {
	// URLs has the addresses of the broker and its standbys, with commas between.
	URLs  string
	Token string
	// CAFile holds the certificates to trust instead of the system's.
	CAFile string
	// Quiet is how long a request may see no progress before the broker is asked
	// for a sign of life, for which it has twice as long. Zero is 3 s.
	Quiet time.Duration
	// Patience is how long it may see none although the broker lives. Zero is 100 s.
	Patience time.Duration
}

// Connect checks the options, and sends nothing yet.
func Connect(options Options) (Endpoint, error) {
	var brokers []*url.URL
	for text := range strings.SplitSeq(options.URLs, ",") {
		broker, err := parseURL(strings.TrimSpace(text))
		if err != nil {
			return Endpoint{}, err
		}
		brokers = append(brokers, broker)
	}
	base := http.DefaultTransport.(*http.Transport).Clone()
	// On HTTP/1 a request that is given up takes its connection with it, so the next gets a fresh one.
	base.Protocols = new(http.Protocols)
	base.Protocols.SetHTTP1(true)
	base.TLSClientConfig, base.MaxIdleConnsPerHost = &tls.Config{}, 16
	if options.CAFile != "" {
		text, err := textfile.Read(options.CAFile, maxFileBytes)
		if err != nil {
			return Endpoint{}, err
		}
		base.TLSClientConfig.RootCAs = x509.NewCertPool()
		if !base.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(text)) {
			return Endpoint{}, fmt.Errorf("%s holds no certificate; it should be PEM, with a line -----BEGIN CERTIFICATE-----", options.CAFile)
		}
	}
	watched := &watchdog{base: base, quiet: cmp.Or(options.Quiet, defaultQuiet), patience: cmp.Or(options.Patience, defaultPatience)}
	// The failover puts a broker's address in place of this one.
	return Endpoint{URL: "http://broker", Token: options.Token, HTTP: &http.Client{Transport: &failover{brokers: brokers, watchdog: watched}}}, nil
}

func parseURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSuffix(strings.TrimRight(text, "/"), "/v1"))
	switch {
	case err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "":
		return nil, fmt.Errorf("%q is not a broker's address; write it like https://broker.example.org:8470 or http://127.0.0.1:8470", text)
	case parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "":
		return nil, fmt.Errorf("the address of the broker %s takes no user, password or query; a token goes in --token-file", parsed.Host)
	}
	return parsed, nil
}
