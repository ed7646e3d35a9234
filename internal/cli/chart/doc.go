// Package chart draws the plans of a quote as an image.
package chart
