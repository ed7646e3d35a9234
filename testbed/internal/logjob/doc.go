// Package logjob describes the jobs of a log to the predictor of run times.
package logjob
