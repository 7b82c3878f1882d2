package nn_test

import (
	"math"
	"testing"

	"voxroom/internal/nn"
)

func TestCurvesMeetTheirFunctions(t *testing.T) {
	for name, f := range map[string]func(float64) float64{
		"tanh":    math.Tanh,
		"sigmoid": func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
		"gelu":    func(x float64) float64 { return x * (1 + math.Erf(x/math.Sqrt2)) / 2 },
		"elu":     func(x float64) float64 { return max(x, 0) + math.Expm1(min(x, 0)) },
		"mish":    func(x float64) float64 { return x * math.Tanh(math.Log1p(math.Exp(x))) },
	} {
		curve := nn.NewCurve(f)
		for size := float32(1e-9); size < 1e6; size *= 1.01 {
			for _, x := range []float32{size, -size} {
				// Near zero the error shrinks with the value; far out it may grow with it.
				want := f(float64(x))
				if got := curve.At(x); !(math.Abs(float64(got)-want) <= min(5e-5*float64(size), 1e-5)+1e-6*math.Abs(want)) {
					t.Fatalf("%s(%g) = %g, not %g", name, x, got, want)
				}
			}
		}
	}
}
