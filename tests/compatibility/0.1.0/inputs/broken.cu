__global__ void broken() { undeclared = 1; }
