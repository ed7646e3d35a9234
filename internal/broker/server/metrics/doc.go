// Package metrics shows a broker to Prometheus. No label names an account or an application.
package metrics
