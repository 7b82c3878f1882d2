package cpu

import features "golang.org/x/sys/cpu"

var avx2 = isa{
	name: "AVX2", lanes: 8, narrower: &plain,
	panels: []panel{
		{16, []block{{6, gemm6x16AVX2}, {4, gemm4x16AVX2}, {1, gemm1x16AVX2}}},
		{8, []block{{12, gemm12x8AVX2}, {4, gemm4x8AVX2}, {1, gemm1x8AVX2}}},
	},
	winogradIn: map[int]winogradInKernel{6: winogradIn6AVX2, 8: winogradIn8AVX2},
	winogradOut: map[[2]int]winogradOutKernel{
		{6, 2}: winogradOut2of6AVX2, {6, 3}: winogradOut3of6AVX2, {6, 4}: winogradOut4of6AVX2,
		{8, 4}: winogradOut4of8AVX2, {8, 5}: winogradOut5of8AVX2, {8, 6}: winogradOut6of8AVX2,
	},
	blendSum: blendSumAVX2, blendMax: blendMaxAVX2, pointwise: pointwiseAVX2, curve: curveAVX2, argmax: argmaxAVX2,
	search: &searchKernels{16, quantiseAVX2, score16AVX2, winnerAVX2},

	winogradDelta: map[int]winogradInKernel{2: winogradDelta2AVX2, 3: winogradDelta3AVX2, 4: winogradDelta4AVX2},
	unrectify:     unrectifyAVX2,
}

var avx512 = isa{
	name: "AVX-512", lanes: 16, narrower: &avx2,
	panels: []panel{
		{64, []block{{6, gemm6x64AVX512}, {4, gemm4x64AVX512}, {1, gemm1x64AVX512}}},
		{32, []block{{12, gemm12x32AVX512}, {4, gemm4x32AVX512}, {1, gemm1x32AVX512}}},
		{16, []block{{12, gemm12x16AVX512}, {4, gemm4x16AVX512}, {1, gemm1x16AVX512}}},
		avx2.panels[1],
	},
	winogradIn: map[int]winogradInKernel{6: winogradIn6AVX512, 8: winogradIn8AVX512},
	winogradOut: map[[2]int]winogradOutKernel{
		{6, 2}: winogradOut2of6AVX512, {6, 3}: winogradOut3of6AVX512, {6, 4}: winogradOut4of6AVX512,
		{8, 4}: winogradOut4of8AVX512, {8, 5}: winogradOut5of8AVX512, {8, 6}: winogradOut6of8AVX512,
	},
	blendSum: blendSumAVX512, blendMax: blendMaxAVX512, pointwise: pointwiseAVX512, curve: curveAVX512, argmax: argmaxAVX512,

	winogradDelta: map[int]winogradInKernel{2: winogradDelta2AVX512, 3: winogradDelta3AVX512, 4: winogradDelta4AVX512},
	unrectify:     unrectifyAVX512,
}

func init() {
	if features.X86.HasAVX512VNNI {
		avx512.search = &searchKernels{64, quantiseAVX512, score64AVX512, winnerAVX512}
	}
}

func vectorSets() []*isa {
	switch x86 := features.X86; {
	case !x86.HasAVX2 || !x86.HasFMA:
		return nil
	case x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL:
		return []*isa{&avx512, &avx2}
	}
	return []*isa{&avx2}
}
