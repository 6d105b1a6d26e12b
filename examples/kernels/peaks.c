/* Each row keeps its running maximum in `peak`, and reads back only cells that it has written. */
void peaks(int n, int m, const int *used, const double *in, double *out) {
  double peak[m];
#ifdef PRIVATE
#pragma scop private(peak)
#endif
  for (int i = 0; i < n; i++) {
    double most = 1e-9;
    for (int j = 0; j < m; j++)
      if (j < used[i]) peak[j] = most = in[i * m + j] > most ? in[i * m + j] : most;
    double sum = 0;
    for (int j = m - 1; j >= 0; j--)
      if (j < used[i] / 2) sum = sum / 2 + in[i * m + j] / peak[j];
    out[i] = sum;
  }
}
