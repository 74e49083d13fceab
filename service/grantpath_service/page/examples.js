// Model-written proposals. The page offers those in the language of the model's taxonomy.
export const CHINESE = {
  基因与算法: {
    title: "面向遗传变异的深度挖掘算法",
    keywords: "遗传变异；深度学习；基因组；并行算法",
    abstract:
      "基因组测序产生的海量数据使遗传变异的识别成为计算难题。本项目设计基于深度神经网络的数据挖掘算法，" +
      "并在分布式系统上并行实现；结合基因表达与蛋白质序列分析，在模式生物中克隆候选基因，揭示变异影响细胞分化的分子机制。",
    declared_codes: "0812",
  },
  桥梁抗震: {
    title: "装配式混凝土桥墩的抗震性能与设计方法",
    keywords: "装配式桥墩；抗震性能；拟静力试验",
    abstract: "通过拟静力试验和有限元分析，研究预制混凝土桥墩在往复荷载下的承载力、延性与耗能，提出节点的抗震设计方法。",
  },
  代码填错: {
    title: "氮肥运筹对水稻产量与稻米品质的影响",
    keywords: "水稻；氮肥；产量；栽培",
    abstract: "以杂交粳稻品种为材料开展田间试验，比较不同施氮量和种植密度下的分蘖、灌浆与产量构成，提出高产优质的栽培方案。",
    declared_codes: "0702",
  },
};

export const ENGLISH = {
  "Genes and algorithms": {
    title: "Scalable learning algorithms for genetic variation",
    keywords: "machine learning; genomics; gene expression",
    abstract:
      "We design parallel graph algorithms and neural networks that find structural variants in plant genomes, " +
      "and test in the laboratory how these variants change gene expression and evolution.",
  },
  Bridges: {
    title: "Seismic design of precast concrete bridge piers",
    keywords: "earthquake engineering; concrete; shake table",
    abstract: "Shake-table tests and finite element models will show how precast piers fail in earthquakes.",
  },
};
