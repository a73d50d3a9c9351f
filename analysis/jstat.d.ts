declare module 'jstat' {
  const jStat: {
    normal: {
      inv(p: number, mean: number, sd: number): number;
      cdf(x: number, mean: number, sd: number): number;
      pdf(x: number, mean: number, sd: number): number;
    };
    studentt: { inv(p: number, degrees: number): number };
  };
  export default jStat;
}
