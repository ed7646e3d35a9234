package remote

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// errStandby is the answer of a broker that does not lead. It has done nothing.
var errStandby = errors.New("it is a standby, and does not lead yet")

// Outage is a request that no broker has answered.
type Outage struct {
	// Causes has an error for each address that was tried.
	Causes []error
	// MayHaveApplied marks a request that may have taken effect, and is not safe to repeat.
	MayHaveApplied bool
	// Heard says that a broker has answered at some time, if only as a standby, so the addresses are right.
	Heard bool
}

func (o *Outage) Error() string {
	causes := make([]string, len(o.Causes))
	for i, cause := range o.Causes {
		causes[i] = cause.Error()
	}
	text := "the broker does not answer: " + strings.Join(causes, "; ")
	if o.MayHaveApplied {
		text += ". The request may have taken effect: look before you repeat it"
	}
	return text
}

func (o *Outage) Unwrap() []error { return o.Causes }

// IsTransient is false when waiting cannot help, because no address has the TLS that was expected of it.
func (o *Outage) IsTransient() bool {
	for _, cause := range o.Causes {
		if tlsAdvice(cause) == "" {
			return true
		}
	}
	return false
}

func (o *Outage) add(broker *url.URL, cause error) {
	o.Causes = append(o.Causes, fmt.Errorf("%s: %w%s", broker, cause, tlsAdvice(cause)))
}

func tlsAdvice(err error) string {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return " (use a name that its certificate has, and pass that certificate or its authority's as --ca-file)"
	}
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		return " (it does not speak TLS; try http://)"
	}
	return ""
}

// withoutURL takes off what net/http puts before an Outage, which names the real addresses.
func withoutURL(err error) error {
	if outage, ok := errors.AsType[*Outage](err); ok {
		return outage
	}
	return err
}
