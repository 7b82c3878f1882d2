// Filters with 1, 2, 1 along rows and columns, as four blends of four texels. The last component
// takes the clearance, so that a ray learns from one fetch both where it is and how far it may skip.
uniform sampler2D membership;
uniform usampler3D clearances;
uniform int slice;
uniform float cellsPerVoxel;
out vec4 field;

void main() {
	vec2 texel = 1.0 / vec2(textureSize(membership, 0));
	vec2 low = (gl_FragCoord.xy - 0.5) * texel, high = low + texel;
	vec4 sum = textureLod(membership, low, 0.0) + textureLod(membership, vec2(high.x, low.y), 0.0)
		+ textureLod(membership, vec2(low.x, high.y), 0.0) + textureLod(membership, high, 0.0);
	uint clearance = texelFetch(clearances, ivec3(vec3(gl_FragCoord.xy, slice) * cellsPerVoxel), 0).r;
	field = vec4(sum.rgb / 4.0, float(clearance) / 255.0);
}
