// Turns codes into membership of each channel, filtered with 1, 2, 1 from slice to slice.
uniform int slice;
out vec4 membership;

vec3 member(int k) {
	bool inside = k >= 0 && k < textureSize(codes, 0).z;
	return float(inside) * lookOf(codeAt(ivec3(gl_FragCoord.xy, k))).channel;
}

void main() {
	membership = vec4((member(slice - 1) + 2.0 * member(slice) + member(slice + 1)) / 4.0, 0.0);
}
