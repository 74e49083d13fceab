// Model-written proposals. The page offers those in the language of the model's taxonomy.
export const CHINESE = {
  法律与算法: {
    title: "生成式人工智能的侵权责任与技术治理",
    keywords: "侵权责任；立法；隐私保护；算法",
    abstract:
      "本项目梳理侵权责任的归责原则与司法裁判，提出保护当事人权利的立法建议。" +
      "同时针对云计算中的用户数据，设计基于加密和访问控制的隐私保护算法，提出一种可验证的签名方案。实现原型系统，通过实验验证算法的安全性与计算开销。",
    declared_codes: "0301",
  },
  建筑抗震: {
    title: "高层钢筋混凝土框架结构的抗震性能",
    keywords: "框架结构；钢筋混凝土；抗震性能；梁柱节点",
    abstract:
      "通过拟静力试验和有限元分析，研究钢筋混凝土框架梁柱节点在往复荷载下的承载力、延性与耗能，" +
      "提出高层建筑结构的抗震设计方法。",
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
