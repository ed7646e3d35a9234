// Package shadowprice finds the shadow prices of a placement: a weight for each
// pool's time, at which the tasks, each going where its time x weight is least,
// would just fit. They are the multipliers of its linear relaxation.
//
// The choice of pool is softened so that loads vary smoothly with the weights,
// balanced by Sinkhorn's scaling, and then sharpened step by step. The weights
// are approximate. A bound that is computed from them is valid all the same.
package shadowprice
